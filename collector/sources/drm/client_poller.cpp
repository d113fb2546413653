#include "collector/sources/drm/client_poller.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/clocks.h"
#include "base/files.h"
#include "collector/model/account.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxClients = 4096;
constexpr size_t kLongestFdinfo = 16384;
constexpr Duration kLinger = 2s;
// A search is followed by a pause this many times its CPU time, which keeps it below 0.2% of a core.
constexpr int kPauseFactor = 500;
constexpr Duration kShortestPause = 900ms;
constexpr Duration kSearchSlice = 200us;
constexpr Duration kFirstSearchSlice = 100ms;
// Most programs open their GPU in their first seconds.
constexpr int kLooksAtNewProcess = 3;
constexpr int kMostSkippedListings = 10;

// 128 for /dev/dri/renderD128.
std::optional<uint32_t> minor_in(std::string_view path) {
  return parse_integer<uint32_t>(path.substr(path.find_last_not_of("0123456789") + 1));
}

// The work in a gap between two reads. The figure can dip when a context ends; work is counted again from there.
Duration advance(Duration& time, const EngineUse& use, Duration gap) {
  const Duration by_load = from_seconds(std::min(use.load, 1.0) * to_seconds(gap));
  return std::min(std::max(use.time - std::exchange(time, use.time), by_load), gap);
}

}  // namespace

// Listing procfs is most of a search's cost. loadavg ends with the number of tasks and the newest pid, but that is of
// our own namespace, so it is trusted only for a while.
bool ClientPoller::may_have_new_processes() {
  const std::string load = read_value(context_.procfs.root() + "/loadavg").value_or("");
  std::string tasks = load.substr(std::min(load.find('/'), load.size()));
  if (!tasks.empty() && tasks == tasks_ && ++skipped_listings_ <= kMostSkippedListings) return false;
  tasks_ = std::move(tasks);
  skipped_listings_ = 0;
  return true;
}

void ClientPoller::search(TimePoint now) {
  if (now < next_search_) return;
  const Duration began = thread_cpu_time();
  const std::vector<NumberedEntry> before = processes_;
  if (may_have_new_processes() && !list_numbered(context_.procfs.root(), processes_)) return;
  const Duration slice = before.empty() ? kFirstSearchSlice : std::max(kSearchSlice, thread_cpu_time() - began);
  for (const NumberedEntry& process : processes_) {
    if (!before.empty() && find_numbered(before, process.number) == nullptr)
      young_[process.number] = kLooksAtNewProcess;
  }
  for (auto& [pid, looks] : young_) {
    search_process(pid);
    --looks;
  }
  std::erase_if(young_, [](const auto& entry) { return entry.second == 0; });

  // The older processes take turns, for as long as listing them took.
  const Duration slice_end = thread_cpu_time() + slice;
  auto next = std::ranges::upper_bound(processes_, last_searched_, {}, &NumberedEntry::number);
  for (; next != processes_.end() && thread_cpu_time() < slice_end; ++next) search_process(next->number);
  last_searched_ = next == processes_.end() ? 0 : next->number - 1;
  next_search_ =
      now + (before.empty() ? kShortestPause : std::max(kShortestPause, (thread_cpu_time() - began) * kPauseFactor));
}

void ClientPoller::search_process(int32_t pid) {
  auto found = clients_of(pid);
  if (found.empty() || context_.tenants.is_any_sampler(pid)) return;
  for (auto& [client, sample] : found) {
    const auto known = clients_.find(sample.key);
    if (known == clients_.end()) {
      if (clients_.size() < kMaxClients) clients_.emplace(sample.key, std::move(client));
    } else if (known->second.pid != pid && is_seat_manager(known->second.pid) && !is_seat_manager(pid)) {
      if (known->second.stay) known->second.stay->leave(client.read_at);
      known->second = std::move(client);
    }
  }
}

// It opens the display for a compositor, and keeps a descriptor of the same client.
bool ClientPoller::is_seat_manager(int32_t pid) const {
  constexpr auto kNames = std::to_array<std::string_view>({"systemd", "systemd-logind", "elogind-daemon", "seatd"});
  const auto status = context_.procfs.status(pid);
  return status && std::ranges::count(kNames, status->comm) > 0;
}

std::vector<std::pair<ClientPoller::Client, ClientPoller::Sample>> ClientPoller::clients_of(int32_t pid) const {
  std::vector<std::pair<Client, Sample>> clients;
  for (const OpenFile& file : context_.procfs.open_devices(pid)) {
    if (!file.target.starts_with("/dev/dri/")) continue;
    Client client{.pid = pid, .fd = file.fd, .minor = minor_in(file.target), .read_at = Clock::now()};
    const auto sample = read(client);
    if (!sample || std::ranges::any_of(clients, [&](const auto& other) { return other.second.key == sample->key; })) {
      continue;
    }
    client.shader_time = sample->shaders.time;
    client.side_time = sample->side.time;
    client.memory = sample->memory;
    clients.emplace_back(std::move(client), *sample);
  }
  return clients;
}

std::optional<ClientPoller::Sample> ClientPoller::read(const Client& client) const {
  const auto text =
      read_file(fmt::format("{}/{}/fdinfo/{}", context_.procfs.root(), client.pid, client.fd), kLongestFdinfo);
  const auto parsed = text ? parse_fdinfo(*text) : std::nullopt;
  const auto device = parsed ? context_.devices.by_pci_address(parsed->pci_address, client.minor) : std::nullopt;
  if (!device) return std::nullopt;
  return Sample{{*device, parsed->id}, parsed->shaders, parsed->side, parsed->memory};
}

void ClientPoller::poll(TimePoint now, bool all) {
  for (auto next = clients_.begin(); next != clients_.end();) {
    const auto entry = next++;
    Client& client = entry->second;
    if (!all && !client.stay) continue;
    if (const auto sample = read(client); sample && sample->key == entry->first) {
      account(client, *sample, now);
      continue;
    }
    if (client.stay) {
      client.stay->add_doubt({client.read_at, now});
      client.stay->leave(now);
    }
    clients_.erase(entry);
  }
}

void ClientPoller::account(Client& client, const Sample& sample, TimePoint now) {
  const Interval gap{client.read_at, std::max(client.read_at, now)};
  const Duration shader_work = advance(client.shader_time, sample.shaders, gap.length());
  const Duration side_work = advance(client.side_time, sample.side, gap.length());
  const Duration work = std::min(shader_work + side_work, gap.length());
  client.read_at = gap.end;
  client.memory = sample.memory;
  if (takes_work_ && work > 0ns) {
    client.worked_at = now;
    const TenantPtr tenant = client.stay ? nullptr : context_.tenants.found_in_procfs(client.pid);
    if (tenant) client.stay = context_.stays.arrive(tenant, sample.key.first, Source::kFdinfo, gap.begin);
  }
  if (!client.stay) return;
  // When it worked is unknown. The two kinds overlap only where the gap has no room for both.
  const Interval busy{gap.middle() - work / 2, gap.middle() + work / 2};
  if (shader_work > 0ns) client.stay->add_work({busy.begin, std::min(busy.begin + shader_work, busy.end)});
  if (side_work > 0ns) client.stay->add_side_work({std::max(busy.end - side_work, busy.begin), busy.end});
  if (now - client.worked_at > kLinger) std::exchange(client.stay, nullptr)->leave(now);
}

void ClientPoller::take_work(bool take, TimePoint now) {
  if (std::exchange(takes_work_, take) == take) return;
  for (auto& [key, client] : clients_) {
    if (client.stay) std::exchange(client.stay, nullptr)->leave(now);
  }
}

bool ClientPoller::has_work() const {
  return std::ranges::any_of(clients_, [](const auto& entry) { return entry.second.stay != nullptr; });
}

void ClientPoller::search_owners(const std::vector<StayPtr>& stays) {
  std::set<ProcessKey> owners;
  for (const StayPtr& stay : stays) {
    const Tenant& owner = stay->tenant();
    if (owner.verified && owners.insert(owner.key).second && !searched_owners_.contains(owner.key)) {
      search_process(owner.key.pid);
    }
  }
  searched_owners_ = std::move(owners);
}

void ClientPoller::report_memory(TimePoint now) {
  held_.clear();
  for (const auto& [key, client] : clients_) {
    // The sampler may have been found before it was known to be the sampler.
    if (client.memory.total() == 0 || context_.tenants.is_sampler(client.pid)) continue;
    Memory& sum = held_[{client.pid, key.first}];
    add_to(sum.vram, client.memory.vram);
    add_to(sum.gtt, client.memory.gtt);
  }
  std::erase_if(memory_, [&](const auto& entry) {
    if (!held_.contains(entry.first)) entry.second->leave(now);
    return !held_.contains(entry.first);
  });
  for (const auto& [holder, memory] : held_) {
    auto stay = memory_.find(holder);
    if (stay == memory_.end()) {
      const TenantPtr tenant = context_.tenants.found_in_procfs(holder.first);
      if (!tenant) continue;
      stay = memory_.emplace(holder, context_.stays.arrive(tenant, holder.second, Source::kMemory, now)).first;
    }
    stay->second->set_memory(memory);
  }
}

Memory ClientPoller::memory_of(const Tenant& tenant, DeviceId device) const {
  const auto found = held_.find({tenant.key.pid, device});
  return tenant.verified && found != held_.end() ? found->second : Memory{};
}

}  // namespace wavemeter::activity
