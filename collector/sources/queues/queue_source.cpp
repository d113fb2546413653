#include "collector/sources/queues/queue_source.h"

#include <algorithm>

#include "collector/sources/presence/statuses.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

// A queue is read at the end of each window. While work comes and goes it is also read as often as in the shortest
// window, or its active time would be known only to the second. The periods are a little longer than a window, so
// that the window's own read comes first.
constexpr Duration kChangingPeriod = 110ms;
constexpr Duration kServedPeriod = 550ms;
constexpr Duration kSteadyPeriod = 1100ms;
constexpr Duration kSteadyAfter = 30s;
// Without the probe, only a scan finds a new process.
constexpr Duration kScanPeriod = 250ms;
constexpr Duration kShortestScanPeriod = 50ms;
constexpr Duration kLongestScanGap = 1s;

}  // namespace

void QueueSource::load(bool ebpf, config::EbpfHook hook) {
  tracker_.set_means(nullptr, /*reads_memory=*/false);
  probe_.reset();
  enabled_ = ebpf;
  lost_events_ = 0;
  probes_ = ebpf ? load_probes(hook) : Result<>();
  if (!probes_) probe_.reset();
  tracker_.set_means(probe_.get(), /*reads_memory=*/ebpf);
}

Result<> QueueSource::load_probes(config::EbpfHook hook) {
  auto probe = QueueProbe::load(hook);
  if (!probe) return Failure(probe.error());
  probe_ = std::move(*probe);
  return probe_->watch(context_.kfd.device_number());
}

TimePoint QueueSource::step(TimePoint now, bool edge) {
  drain(now);
  if (!probe_ && now - last_scan_ >= (edge ? kShortestScanPeriod : kScanPeriod)) scan(now);
  const Duration period = usual_period(now);
  const bool all = edge || now >= last_full_sweep_ + period;
  if (all) tracker_.search(now);
  if (all || now >= tracker_.next_urgent_read()) {
    tracker_.sweep(now, all, period);
    if (tracker_.found_owners_gone()) {
      drain(now);
      tracker_.drop_gone_owners(now);
    }
  }
  if (all) {
    last_full_sweep_ = now;
    context_.stays.set_observed(Source::kQueues, now);
  }
  const TimePoint next = std::min(last_full_sweep_ + usual_period(now), tracker_.next_urgent_read());
  return probe_ ? next : std::min(next, last_scan_ + kScanPeriod);
}

Duration QueueSource::usual_period(TimePoint now) const {
  if (now - tracker_.last_change() >= kSteadyAfter) return kSteadyPeriod;
  return context_.stays.are_all_served(now) ? kServedPeriod : kChangingPeriod;
}

void QueueSource::check(TimePoint now) {
  if (probe_) probes_ = probe_->watch(context_.kfd.device_number());
  drain(now);
  scan(now);
  tracker_.search(now);
}

void QueueSource::drain(TimePoint now) {
  if (!probe_) return;
  probe_->events().drain([this](const void* record) {
    if (const auto* event = static_cast<const QueueEvent*>(record); event->kind == kQueueCreated) {
      tracker_.handle(*static_cast<const QueueCreation*>(record));
    } else {
      tracker_.handle(*event);
    }
  });
  if (const uint64_t lost = probe_->lost_events(); std::exchange(lost_events_, lost) != lost) {
    tracker_.note_blindness({last_drain_, now});
  }
  last_drain_ = now;
}

void QueueSource::scan(TimePoint now) {
  if (!probe_ && last_scan_ != TimePoint{} && now - last_scan_ > kLongestScanGap) {
    tracker_.note_blindness({last_scan_, now});
  }
  listing_ = tracker_.scan(now);
  last_scan_ = now;
}

void QueueSource::describe(ActivitySnapshot& out) const {
  tracker_.describe(out);
  out.statuses.push_back(process_list_status(listing_, context_.procfs.shows_host_pids(), out.unverified_processes));
  out.statuses.push_back(ebpf_status(enabled_, probes_, out.refused_processes));
  out.hooks.push_back({"queues", probe_ ? std::string(probe_->hook()) : "sysfs"});
  if (enabled_) out.hooks.push_back({"indices", "proc_mem"});
  if (!probe_) return;
  out.maps.push_back(probe_->map_use());
  out.lost_queue_events = probe_->lost_events();
}

}  // namespace wavemeter::activity
