#include "emulator/node/tenants.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "emulator/node/identity.h"

namespace emu {
namespace {

using State = Tenant::State;

// Time for a process to start and initialise ROCr before its queue is due.
constexpr Nanos kStartLead = kSecond;
constexpr Nanos kCgroupRetry = 20 * kMillisecond;

std::vector<size_t> device_numbers(const Node& node, const TenantSpec& spec) {
  const auto devices = node.devices();
  std::vector<size_t> numbers;
  for (size_t number = 0; spec.all_gpus && number < devices.size(); ++number) {
    const Device& device = *devices[number];
    if (device.card.present && (!spec.partition || spec.partition == device.partition)) numbers.push_back(number);
  }
  if (spec.all_gpus) return numbers;
  for (const uint32_t gpu : spec.gpus) {
    const auto found = std::ranges::find_if(
        devices, [&](const auto& device) { return device->card.index == gpu && device->partition == spec.partition; });
    if (spec.partition && found == devices.end()) {
      throw std::runtime_error(fmt::format("board {} has no partition {}", gpu, *spec.partition));
    }
    numbers.push_back(spec.partition ? found - devices.begin() : gpu);
  }
  return numbers;
}

double rate_of(const Device& device, const Profile& profile, std::optional<EventId> event) {
  const Block* block = event ? device.counters.block(event->block) : nullptr;
  if (block == nullptr) return 0;
  const auto stated = profile.rates.find(*event);
  return stated != profile.rates.end() ? stated->second
                                       : EventModel(event->id, *block, device.board()).rate(profile.waves_per_second);
}

Profile profile_of(const Node& node, const Device& device, const TenantSpec& spec, const KernelSpec& kernel) {
  const Board& board = device.board();
  Profile profile = device.usual_profile();
  for (const auto* rates : {&spec.rates, &kernel.rates}) {
    for (const EventValue& rate : *rates) {
      const auto event = rate.on(board);
      if (!event || device.counters.block(event->block) == nullptr) {
        throw std::runtime_error(fmt::format("{} has no event {}", board.name, rate.name));
      }
      profile.rates[*event] = rate.value;
      if (event == event_named("sq_waves")->on(board)) profile.waves_per_second = rate.value;
    }
  }
  profile.spoilable_hits = std::min(rate_of(device, profile, event_named("gl2c_hit")->on(board)),
                                    rate_of(device, profile, event_named("gl2c_miss")->on(board)));
  if (!kernel.watts && !spec.watts && node.scenario.joules_per_event.empty()) return profile;
  double by_events = 0;
  for (const EventValue& cost : node.scenario.joules_per_event) {
    by_events += cost.value * rate_of(device, profile, cost.on(board));
  }
  profile.watts = kernel.watts.value_or(spec.watts.value_or(by_events));
  profile.watts_shared = false;
  return profile;
}

void plan_tenants(const Node& node, const TenantSpec& spec, std::vector<Tenant>& planned) {
  if (!spec.plan.uses_gpu) return planned.push_back({.spec = spec});
  for (const size_t number : device_numbers(node, spec)) {
    Tenant tenant{.spec = spec, .device = node.device_numbered(number), .device_number = number};
    if (!tenant.device->card.present) throw std::runtime_error(fmt::format("GPU {} is absent", number));
    tenant.spec.plan.elf_machine = tenant.device->board().chip.elf_machine;
    tenant.work->contention = spec.contention;
    for (const KernelSpec& kernel : spec.kernels) {
      tenant.work->kernels.push_back({profile_of(node, *tenant.device, spec, kernel)});
    }
    planned.push_back(std::move(tenant));
  }
}

Nanos start_due(const Node& node, const Tenant& tenant) {
  const Nanos offset = tenant.spec.plan.times.queue - kStartLead;
  if (offset <= 0 || tenant.spec.plan.queue_before_command) return 0;
  const std::optional<Nanos> zero = tenant.own_time_zero ? tenant.own_time_zero : node.time_zero;
  return zero ? *zero + offset : kNever;
}

}  // namespace

std::vector<Tenant*> add_tenants(Node& node, const std::vector<TenantSpec>& specs, std::optional<Nanos> time_zero) {
  std::vector<Tenant> planned;
  for (const TenantSpec& spec : specs) plan_tenants(node, spec, planned);
  std::vector<Tenant*> added;
  for (Tenant& tenant : planned) {
    tenant.id = node.tenants.size();
    tenant.work->pattern = tenant.id;
    tenant.own_time_zero = time_zero;
    give_identity(node, tenant);
    added.push_back(&node.tenants.emplace_back(std::move(tenant)));
  }
  node.announce_change();
  return added;
}

Nanos tend_tenants(Node& node, const std::function<int32_t(const Tenant&)>& spawn) {
  const Nanos time = now();
  Nanos next = kNever;
  for (Tenant& tenant : node.tenants) {
    const Nanos start = tenant.state == State::kPlanned && tenant.is_child ? start_due(node, tenant) : kNever;
    if (start <= time) {
      tenant.pid = spawn(tenant);
      tenant.state = State::kStarted;
    } else {
      next = std::min(next, start);
    }
    if (tenant.log_link_due <= time) add_log_link(node, tenant);
    next = std::min(next, tenant.log_link_due);
    if (tenant.ended() && !leave_cgroup(node, tenant)) next = std::min(next, time + kCgroupRetry);
  }
  return next;
}

void tenant_started(Node& node, Lock& lock, Tenant& tenant, int32_t pid) {
  tenant.pid = pid;
  tenant.state = State::kStarted;
  enter_cgroup(node, lock, tenant);
  if (tenant.spec.log_delay == 0 && !tenant.ended()) add_log_link(node, tenant);
}

wire::Message plan_of(const Tenant& tenant) {
  std::vector<wire::KernelPlan> kernels(tenant.work->kernels.size());
  for (size_t at = 0; at < kernels.size(); ++at) {
    const KernelSpec& spec = tenant.spec.kernels[at];
    kernels[at] = {.packet = spec.packet.value_or(tenant.spec.packet),
                   .waves_per_second = tenant.work->kernels[at].profile.waves_per_second};
    spec.name.copy(kernels[at].name.data(), kernels[at].name.size());
  }
  return wire::message(0, tenant.spec.plan, kernels);
}

void tenant_queued(Node& node, Tenant& tenant) {
  if (tenant.spec.log_delay == 0 || tenant.ended()) return;
  tenant.log_link_due = now() + tenant.spec.log_delay;
  node.announce_change();
}

Nanos await_time_zero(Node& node, Lock& lock, Tenant& tenant) {
  if (!tenant.ended()) tenant.state = State::kReady;
  node.announce_change();
  if (tenant.own_time_zero) return *tenant.own_time_zero;
  node.changed.wait(lock, [&] { return node.time_zero.has_value(); });
  return *node.time_zero;
}

void tenant_ended(Node& node, Tenant& tenant) {
  tenant.state = State::kEnded;
  remove_log_link(node, tenant);
  leave_cgroup(node, tenant);
  node.announce_change();
}

void dismiss(Node& node, Tenant& tenant) {
  if (tenant.ended() || !tenant.is_child) return;
  tenant.dismissed = true;
  if (tenant.state == State::kPlanned) return tenant_ended(node, tenant);
  kill(tenant.pid, SIGKILL);
}

std::string label_of(const Tenant& tenant) {
  return tenant.spec.name.empty() ? fmt::format("tenant {}", tenant.id) : "tenant " + tenant.spec.name;
}

}  // namespace emu
