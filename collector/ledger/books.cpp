#include "collector/ledger/books.h"

#include <algorithm>
#include <utility>

namespace wavemeter::ledger {
namespace {

// Active time by three methods, packets, jobs, VRAM, allocated time and two shares of energy.
constexpr size_t kSeriesBesidesEvents = 9;

bool is_capped(WorkloadId id) { return id != kUnattributed && id != kOverflow; }

template <typename T>
void add_to(std::optional<T>& total, const std::optional<T>& amount) {
  if (amount) total = total.value_or(T{}) + *amount;
}

void absorb(Account& into, const Account& from, pm4::DimensionSet kept) {
  Usage& usage = into.usage;
  usage.events.resize(std::max(usage.events.size(), from.usage.events.size()));
  for (size_t slot = 0; slot < from.usage.events.size(); ++slot)
    fold_into(usage.events[slot], from.usage.events[slot], kept);
  std::ranges::transform(usage.active, from.usage.active, usage.active.begin(), std::plus{});
  add_to(usage.packets, from.usage.packets);
  add_to(usage.jobs, from.usage.jobs);
  add_to(into.allocated, from.allocated);
  if (from.history.last_active > into.history.last_active) into.history = from.history;
  if (from.last_window > into.last_window || (from.last_window == into.last_window && !usage.present)) {
    into.last_window = from.last_window;
    usage.present = from.usage.present;
    usage.vram_bytes = from.usage.vram_bytes;
    if (from.usage.last_method) usage.last_method = from.usage.last_method;
  }
}

void keep_dimensions(Account& account, pm4::DimensionSet kept) {
  for (EventCounts& totals : account.usage.events) fold_into(totals, std::exchange(totals, {}), kept);
}

Usage usage_now(const Account& account, const DeviceBook& book) {
  Usage usage = account.usage;
  std::erase_if(usage.events, [](const EventCounts& counts) { return !counts.layout; });
  if (account.last_window != book.window) {
    usage.present = false;
    usage.vram_bytes.reset();
  }
  return usage;
}

}  // namespace

void Account::add_use(const ProcessUse& use) {
  usage.present = true;
  if (use.packets_known) add_to(usage.packets, std::optional(use.packets));
  if (use.jobs_known) add_to(usage.jobs, std::optional(use.jobs));
  add_to(usage.vram_bytes, use.vram_bytes);
}

void Account::add_active(Duration time, Method method) {
  if (time <= Duration::zero()) return;
  usage.active.at(static_cast<size_t>(method)) += time;
  usage.last_method = method;
}

bool DeviceBook::enter(Account& account) const {
  if (std::exchange(account.last_window, window) == window) return false;
  account.usage.present = false;
  account.usage.vram_bytes.reset();
  account.history.rates.resize(columns.slots());
  return true;
}

size_t DeviceBook::series_per_account() const { return columns.cells() + kSeriesBesidesEvents; }

void Books::reconfigure(const config::Settings& settings) {
  const bool dimensions_changed = limits_.dimensions != settings.workloads.dimensions;
  const bool events_changed = events_ != settings.counters.events;
  events_ = settings.counters.events;
  limits_ = settings.workloads;
  process_series_ = settings.collector.processes;
  for (auto& [id, book] : devices_) {
    if (events_changed) book.columns.events_changed();
    if (!dimensions_changed) continue;
    for (auto& [workload, account] : book.workloads) keep_dimensions(account, limits_.dimensions);
    for (auto& [pid, entry] : book.processes) keep_dimensions(entry.account, limits_.dimensions);
  }
}

// The totals of a device that is gone are kept, since it may return; but nobody is on it.
void Books::set_devices(const std::vector<Device>& devices) {
  for (auto& [id, book] : devices_) {
    if (std::ranges::find(devices, id, &Device::id) != devices.end()) continue;
    ++book.window;
    book.untracked_processes = 0;
  }
}

bool Books::reserve(Account& account, size_t needed, size_t& used) const {
  if (needed <= account.series) return true;
  if (used - account.series + needed > limits_.max_series) return false;
  used += needed - account.series;
  account.series = needed;
  return true;
}

std::pair<const WorkloadId, Account>& Books::workload(DeviceBook& book, WorkloadId id) {
  if (const auto merged = merged_into_.find(id); merged != merged_into_.end()) id = merged->second;
  if (!is_capped(id)) return *book.workloads.try_emplace(id).first;

  const size_t needed = book.series_per_account();
  auto entry = book.workloads.find(id);
  if (entry == book.workloads.end() && workload_series_used_ + needed <= limits_.max_series &&
      (admitted_.size() < limits_.max_workloads || admitted_.contains(id))) {
    entry = book.workloads.try_emplace(id).first;
    admitted_.insert(id);
  }
  // An account that was opened before the counters started may find no room for their series.
  if (entry != book.workloads.end() && reserve(entry->second, needed, workload_series_used_)) return *entry;
  return *book.workloads.try_emplace(kOverflow).first;
}

Account* Books::process(DeviceBook& book, ProcessKey key, WorkloadId workload, TimePoint now) {
  auto found = book.processes.find(key.pid);
  if (found == book.processes.end()) {
    if (process_count_ >= kMaxProcessAccounts) make_room_for_processes(now);
    if (process_count_ >= kMaxProcessAccounts) return nullptr;
    found = book.processes.try_emplace(key.pid, ProcessEntry{.key = key}).first;
    ++process_count_;
  }
  ProcessEntry& entry = found->second;
  if (entry.key != key) {
    if (entry.account.last_window == book.window) return nullptr;  // the pid's last owner is still in this window
    entry = {.key = key, .account = {.series = entry.account.series}};
  }
  entry.workload = workload;
  entry.last_seen = now;
  if (process_series_) reserve(entry.account, book.series_per_account(), process_series_used_);
  return &entry.account;
}

template <typename Predicate>
void Books::drop_processes(const Predicate& unwanted) {
  for (auto& device : devices_) {
    DeviceBook& book = device.second;
    process_count_ -= std::erase_if(book.processes, [&](const auto& item) {
      const bool drop = unwanted(book, item.second);
      if (drop) process_series_used_ -= item.second.account.series;
      return drop;
    });
  }
}

void Books::expire_processes(TimePoint now) {
  if (now < next_expiry_) return;
  next_expiry_ = now + std::chrono::seconds(1);
  const TimePoint oldest = now - std::max(limits_.retain, kLeastProcessRetention);
  drop_processes([&](const DeviceBook& book, const ProcessEntry& entry) {
    return entry.account.last_window != book.window && entry.last_seen < oldest;
  });
}

// Drops the finished processes of the older half of the time that they cover, so that this is seldom needed.
void Books::make_room_for_processes(TimePoint now) {
  if (std::exchange(last_eviction_, now) == now) return;
  const auto finished = [](const DeviceBook& book, const ProcessEntry& entry) {
    return entry.account.last_window + 1 < book.window;  // its turn in the current window may be yet to come
  };
  TimePoint oldest = now;
  for (const auto& [id, book] : devices_) {
    for (const auto& [pid, entry] : book.processes) {
      if (finished(book, entry)) oldest = std::min(oldest, entry.last_seen);
    }
  }
  drop_processes([&](const DeviceBook& book, const ProcessEntry& entry) {
    return finished(book, entry) && entry.last_seen <= oldest + ((now - oldest) / 2);
  });
}

void Books::close(DeviceBook& book, WorkloadId workload) {
  const auto entry = book.workloads.extract(workload);
  if (entry) workload_series_used_ -= entry.mapped().series;
}

void Books::merge(WorkloadMerge merge) {
  if (const auto merged = merged_into_.find(merge.into); merged != merged_into_.end()) merge.into = merged->second;
  if (!is_capped(merge.from) || merge.from == merge.into) return;
  for (auto& [from, into] : merged_into_) {
    if (into == merge.from) into = merge.into;
  }
  merged_into_[merge.from] = merge.into;
  admitted_.erase(merge.from);

  for (auto& [id, book] : devices_) {
    for (auto& [pid, entry] : book.processes) {
      if (entry.workload == merge.from) entry.workload = merge.into;
    }
    const auto from = book.workloads.find(merge.from);
    if (from == book.workloads.end()) continue;
    const auto into = book.workloads.try_emplace(merge.into).first;
    absorb(into->second, from->second, limits_.dimensions);
    if (is_capped(merge.into)) {
      admitted_.insert(merge.into);
      if (from->second.series > into->second.series) std::swap(from->second.series, into->second.series);
    }
    close(book, merge.from);
  }
}

void Books::forget(WorkloadId workload) {
  if (!is_capped(workload)) return;
  std::erase_if(merged_into_, [&](const auto& merge) { return merge.first == workload || merge.second == workload; });
  if (admitted_.erase(workload) == 0) return;
  for (auto& [id, book] : devices_) close(book, workload);
  // Without series, a process's account needs no labels, and stays for its own time.
  if (process_series_) {
    drop_processes([&](const DeviceBook& /*book*/, const ProcessEntry& entry) { return entry.workload == workload; });
  }
}

LedgerSnapshot Books::snapshot() const {
  LedgerSnapshot snapshot{.process_series = process_series_,
                          .workload_count = admitted_.size(),
                          .series_count = workload_series_used_,
                          .max_workloads = limits_.max_workloads,
                          .max_series = limits_.max_series};
  snapshot.processes.reserve(process_count_);
  for (const auto& [device, book] : devices_) {
    snapshot.untracked_processes += book.untracked_processes;
    for (const auto& [workload, account] : book.workloads) {
      snapshot.workloads.push_back({device, workload, usage_now(account, book), account.allocated});
    }
    const size_t needed = book.series_per_account();
    for (const auto& [pid, entry] : book.processes) {
      const bool has_series = process_series_ && entry.account.series >= needed;
      snapshot.processes.push_back({device, entry.key, entry.workload, usage_now(entry.account, book), has_series});
      if (process_series_ && !has_series && snapshot.processes.back().usage.present) ++snapshot.untracked_processes;
    }
  }
  return snapshot;
}

}  // namespace wavemeter::ledger
