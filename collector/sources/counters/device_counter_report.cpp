// What a DeviceCounter tells of itself.

#include "collector/sources/counters/device_counter.h"
#include "pm4/gating.h"

namespace wavemeter::counters {
namespace {

using protocol::ProfilerAccess;
using protocol::Reason;

constexpr std::string_view kOlderQueues = "older_queues";
constexpr std::string_view kClockGated = "clock_gated";
constexpr std::string_view kPinClocks =
    "Set counters.power_state to standard or peak. It pins the clocks for every tenant: standard may cost "
    "compute-bound work 30 to 45%, and three quarters on an APU.";

protocol::Explanation explain(ProfilerAccess access) {
  switch (access) {
    case ProfilerAccess::kNoIoctl:
      return {"no_profiler_ioctl", "The driver has no profiler ioctl",
              "Use AMD's DKMS driver, or a kernel with version 2 of that ioctl."};
    case ProfilerAccess::kNotPermitted:
      return {"not_permitted", "The driver's profiler lock is not permitted", "Grant CAP_PERFMON."};
    case ProfilerAccess::kMayDeadlock:
      return {"may_deadlock",
              "The profiler ioctl is not used, because it may deadlock the GPU on this driver, as on Linux 7.2 to 7.4",
              "Use AMD's DKMS driver, or a kernel with version 2 of that ioctl. If this kernel has the fix for the "
              "double lock in set_perfcount, set counters.profiler_ioctl to on."};
    case ProfilerAccess::kTurnedOff:
      return {"disabled", "The profiler ioctl is turned off", "Set counters.profiler_ioctl to auto."};
    case ProfilerAccess::kGranted:
      break;
  }
  return {"ok", "The profiler lock is held", ""};
}

}  // namespace

std::string_view DeviceCounter::why_withheld(const pm4::Event& event) const {
  if (reader_.is_clock_gated() && pm4::needs_perfmon_clock(*recipe_.target, event)) return kClockGated;
  const bool blind = older_queues_.remain() && pm4::queue_gating(*recipe_.target, event) != pm4::QueueGating::kNone;
  return blind ? kOlderQueues : "";
}

DeviceCounters DeviceCounter::snapshot() const {
  DeviceCounters out{.device = device().id,
                     .topology = recipe_.topology,
                     .counting = reader_.is_counting(),
                     .paused = hold_ == Reason::kPaused,
                     .window = reader_.window(wanted_window()),
                     .passes = recipe_.plan ? static_cast<uint32_t>(recipe_.plan->passes.size()) : 0,
                     .windows = reader_.kept_windows(),
                     .last_read = reader_.last_read(),
                     .settled_until = reader_.windows().settled_until(),
                     .dropped_windows = reader_.dropped_windows(),
                     .restarts = reader_.restarts(),
                     .faults = troubles_.counts(),
                     .busy = busy_.totals()};
  if (recipe_.topology) out.block_instances = pm4::block_instances(*recipe_.target, *recipe_.topology);
  if (hold_ != Reason::kDisabled) {
    out.skipped = recipe_.skipped;
    for (const pm4::Event& event : recipe_.events) {
      const std::string_view withheld = why_withheld(event);
      if (!withheld.empty()) out.skipped.push_back({event.name, withheld});
      if (withheld == kOlderQueues) continue;
      EventTotals& totals = out.events.emplace_back(verdicts_.of(event));
      if (withheld.empty()) continue;
      totals.stuck = true;
      totals.published = false;
    }
  }
  const uint32_t own_processes = known_to_sampler_ ? 1 : 0;
  const uint32_t own_queues = reader_.is_open() ? kSamplerQueues : own_processes;
  const SlotLimits& limits = candidate_.slots;
  if (limits.queues != 0) out.queue_slots = {tenants_.compute_queues + own_queues, limits.queues};
  if (limits.processes != 0) out.process_slots = {tenants_.kfd_processes + own_processes, limits.processes};
  return out;
}

SourceStatus DeviceCounter::profiler_status() const {
  const protocol::Explanation explanation = explain(findings_->profiler);
  SourceStatus status{.collector = "profiler_ioctl",
                      .up = true,
                      .reason = std::string(explanation.word),
                      .detail = std::string(explanation.cause)};
  if (const auto& [number, payload_byte, version] = profiler_driver_; version != 0) {
    status.detail += fmt::format(" (number {:#x}, version {} at byte {})", number, version, payload_byte);
  }
  // Some chips see every process without it. What they lack then is for power_status() to say.
  if (findings_->profiler != ProfilerAccess::kGranted && !recipe_.has(&pm4::Generation::forces_counting)) {
    status.up = false;
    status.detail += ", so SQ cannot see other processes and its events have no series";
    status.remedy = explanation.remedy;
  } else if (older_queues_.remain()) {
    status.reason = kOlderQueues;
    status.detail += ", but SQ, TA and TCP events have no series: this partition has queues from before the lock";
    status.remedy = "They return when those queues' processes have ended.";
  }
  return status;
}

SourceStatus DeviceCounter::power_status() const {
  SourceStatus status{.collector = "power_state"};
  const auto gated = std::ranges::count(recipe_.events, kClockGated, [&](auto& each) { return why_withheld(each); });
  const auto stuck =
      std::ranges::count_if(recipe_.events, [&](const pm4::Event& each) { return verdicts_.is_stuck(each); });
  if (!power_state_error_.empty()) {
    status.reason = "not_set";
    status.detail = "The stable power state could not be set: " + power_state_error_;
    status.remedy = "End the program that holds it, then pause and resume this GPU.";
  } else if (gated > 0) {
    status.reason = "events_stuck";
    status.detail =
        fmt::format("{} events are withheld: with the perfmon clock gated they read zero or run free", gated);
    status.remedy = settings_.power_state != config::PowerState::kUnchanged
                        ? "Something has overridden the stable power state. Pause and resume this GPU."
                        : fmt::format("{} Version 2 of the profiler ioctl frees them at no such cost.", kPinClocks);
  } else if (stuck > 0 && settings_.power_state == config::PowerState::kUnchanged) {
    status.reason = "events_stuck";
    status.detail =
        fmt::format("{} events stay at zero under load, as many do at the automatic performance level", stuck);
    status.remedy = kPinClocks;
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
  if (!findings_) return;
  add(profiler_status());
  if (recipe_.has(&pm4::Generation::has_gfxoff)) add(power_status());
}

}  // namespace wavemeter::counters
