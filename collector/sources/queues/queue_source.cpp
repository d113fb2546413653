#include "collector/sources/queues/queue_source.h"

#include <algorithm>

#include "base/log.h"
#include "collector/sources/presence/statuses.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

// A queue that has its GPU to itself is read at the end of each window. While work comes and goes it is also read as
// often as in the shortest window, or its active time would be known only to the second. Both periods are a little
// longer than a window, so that the window's own read comes first.
constexpr Duration kChangingPeriod = 110ms;
constexpr Duration kSteadyPeriod = 1100ms;
constexpr Duration kSteadyAfter = 30s;
// Without the probe, only a scan finds a new process.
constexpr Duration kScanPeriod = 250ms;
constexpr Duration kShortestScanPeriod = 50ms;
constexpr Duration kShortestSavePeriod = 200ms;

}  // namespace

void QueueSource::load(bool ebpf, config::EbpfHook hook) {
  unload();
  enabled_ = ebpf;
  probes_ = ebpf ? load_probes(hook) : Result<>();
  if (!probes_) unload();
  tracker_.set_probes(probe_.get(), reader_.get());
  restore_due_ = probe_ != nullptr;
}

Result<> QueueSource::load_probes(config::EbpfHook hook) {
  auto probe = QueueProbe::load(hook);
  if (!probe) return Failure(probe.error());
  probe_ = std::move(*probe);
  return probe_->watch(context_.kfd.device_number()).and_then(IndexReader::load).map([&](auto reader) {
    reader_ = std::move(reader);
  });
}

void QueueSource::unload() {
  save();
  tracker_.set_probes(nullptr, nullptr);
  probe_.reset();
  reader_.reset();
}

TimePoint QueueSource::step(TimePoint now, bool edge) {
  drain();
  if (!probe_ && now - last_scan_ >= (edge ? kShortestScanPeriod : kScanPeriod)) scan(now);
  const bool all = edge || now >= last_full_sweep_ + lone_period(now);
  if (std::exchange(swept_version_, tracker_.version()) != tracker_.version() || all) tracker_.update_sharing();
  if (all || (tracker_.has_shared_queues() && now >= last_sweep_ + QueueTracker::kSharedPeriod)) {
    tracker_.sweep(now, all, lone_period(now));
    last_sweep_ = now;
    if (tracker_.found_owners_gone()) {
      drain();
      tracker_.drop_gone_owners(now);
    }
  }
  if (all) {
    last_full_sweep_ = now;
    context_.stays.set_observed(Source::kQueues, now);
  }
  if (now - last_save_ >= kShortestSavePeriod) save();

  TimePoint next = last_full_sweep_ + lone_period(now);
  if (tracker_.has_shared_queues()) next = std::min(next, last_sweep_ + QueueTracker::kSharedPeriod);
  return probe_ ? next : std::min(next, last_scan_ + kScanPeriod);
}

Duration QueueSource::lone_period(TimePoint now) const {
  return now - tracker_.last_change() < kSteadyAfter ? kChangingPeriod : kSteadyPeriod;
}

void QueueSource::check(TimePoint now) {
  if (probe_) probes_ = probe_->watch(context_.kfd.device_number());
  if (std::exchange(restore_due_, false)) tracker_.restore(cache_.load(), now);
  drain();
  scan(now);
}

void QueueSource::drain() {
  if (!probe_) return;
  probe_->events().drain([this](const void* record) {
    if (const auto* event = static_cast<const QueueEvent*>(record); event->kind == kQueueCreated) {
      tracker_.handle(*static_cast<const QueueCreation*>(record));
    } else {
      tracker_.handle(*event);
    }
  });
}

void QueueSource::scan(TimePoint now) {
  listing_ = tracker_.scan(now);
  last_scan_ = now;
}

void QueueSource::save() {
  if (!probe_ || restore_due_ || tracker_.version() == saved_version_) return;
  saved_version_ = tracker_.version();
  last_save_ = Clock::now();
  const Result<> saved = cache_.save(tracker_.known_queues());
  if (!saved && !save_failed_) log::warn("queues will be opaque after a restart: {}", saved.error().message);
  save_failed_ = !saved;
}

void QueueSource::describe(ActivitySnapshot& out) const {
  tracker_.describe(out);
  out.statuses.push_back(process_list_status(listing_, context_.procfs.shows_host_pids(), out.unverified_processes));
  out.statuses.push_back(ebpf_status(enabled_, probes_));
  out.hooks.push_back({"queues", probe_ ? std::string(probe_->hook()) : "sysfs"});
  if (!probe_) return;
  out.hooks.push_back({"indices", std::string(reader_->method())});
  out.maps.push_back(probe_->map_use());
  out.lost_queue_events = probe_->lost_events();
}

}  // namespace wavemeter::activity
