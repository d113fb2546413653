// What a DeviceCounter tells of itself.

#include "collector/counters/device_counter.h"

namespace wavemeter::counters {

using protocol::ProfilerAccess;
using protocol::Reason;

DeviceCounters DeviceCounter::snapshot() const {
  DeviceCounters out{.device = device().id,
                     .topology = recipe_.topology,
                     .counting = reader_.is_counting(),
                     .paused = hold_ == Reason::kPaused,
                     .window = reader_.window(wanted_window()),
                     .passes = recipe_.plan ? static_cast<uint32_t>(recipe_.plan->passes.size()) : 0,
                     .windows = reader_.kept_windows(),
                     .last_read = reader_.last_read(),
                     .dropped_windows = reader_.dropped_windows(),
                     .faults = troubles_.counts()};
  if (recipe_.topology) out.block_instances = pm4::block_instances(*recipe_.target, *recipe_.topology);
  if (hold_ != Reason::kDisabled) {
    out.skipped = recipe_.skipped;
    for (const pm4::Event& event : recipe_.events) out.events.push_back(totals_.of(event));
  }
  const uint32_t own_processes = known_to_sampler_ ? 1 : 0;
  const uint32_t own_queues = reader_.is_open() ? kSamplerQueues : own_processes;
  const SlotLimits& limits = candidate_.slots;
  if (limits.queues != 0) out.queue_slots = {tenants_.compute_queues + own_queues, limits.queues};
  if (limits.processes != 0) out.process_slots = {tenants_.kfd_processes + own_processes, limits.processes};
  return out;
}

SourceStatus DeviceCounter::profiler_status() const {
  SourceStatus status{
      .collector = "profiler_ioctl", .up = findings_->profiler == ProfilerAccess::kGranted, .reason = "ok"};
  if (status.up) return status;
  const bool missing = findings_->profiler == ProfilerAccess::kNoIoctl;
  status.reason = missing ? "no_profiler_ioctl" : "not_permitted";
  status.detail = missing ? "The driver has no profiler ioctl" : "The driver's profiler ioctl is not permitted";
  status.detail += ", so SQ cannot see other processes and its events have no series";
  status.remedy = missing ? "Use AMD's DKMS driver, or a kernel with KFD 1.23 or later." : "Grant CAP_PERFMON.";
  return status;
}

SourceStatus DeviceCounter::power_status() const {
  SourceStatus status{.collector = "power_state"};
  const auto stuck =
      std::ranges::count_if(recipe_.events, [&](const pm4::Event& each) { return totals_.is_stuck(each); });
  if (!power_state_error_.empty()) {
    status.reason = "not_set";
    status.detail = "The stable power state could not be set: " + power_state_error_;
    status.remedy = "End the program that holds it, then pause and resume this GPU.";
  } else if (stuck > 0 && settings_.power_state == config::PowerState::kUnchanged) {
    status.reason = "events_stuck";
    status.detail =
        fmt::format("{} events stay at zero under load, as many do at the automatic performance level", stuck);
    status.remedy =
        "Set counters.power_state to standard or peak. It pins the clocks for every tenant: standard may cost "
        "compute-bound work 30 to 45%.";
  } else {
    status.up = true;
    status.reason = "ok";
  }
  return status;
}

void DeviceCounter::add_statuses(const std::optional<Problem>& sampler_problem, std::vector<SourceStatus>& out) const {
  const auto add = [&](SourceStatus status) {
    status.gpu = device().gpu;
    status.partition = device().partition;
    out.push_back(std::move(status));
  };
  Problem problem = excuse();
  if (problem.reason == recipe_.obstacle.reason) problem = recipe_.obstacle;
  if (problem.reason == Reason::kOk && troubles_.last()) problem = *troubles_.last();
  if (problem.reason == Reason::kOk && !reader_.is_counting())
    problem = sampler_problem.value_or(Problem{Reason::kStarting});
  add(status_of("counters", problem));
  if (findings_) add(recipe_.is_gfx12() ? power_status() : profiler_status());
}

}  // namespace wavemeter::counters
