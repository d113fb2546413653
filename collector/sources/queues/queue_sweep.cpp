// The part of QueueTracker that reads the queues.
#include <algorithm>
#include <array>
#include <numeric>

#include "collector/sources/queues/queue_tracker.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestPeriod = 10ms;
// A ring goes with its process, so a recording must keep close behind. It slows down where there are many queues.
constexpr Duration kRecordingPeriod = 3ms;
constexpr Duration kRecordingPeriodPerQueue = 200us;
// Reads tell little of single kernels that are this short, so their time is saved for the packets.
constexpr double kSwiftLaunchRate = 40'000;
constexpr Duration kSwiftRecordingPeriod = 8ms;
constexpr Duration kLateBy = 40ms;
// A ring is read again before its writer has gone this far round it.
constexpr double kMostOfARing = 0.7;
constexpr size_t kMostOpenFiles = 512;

std::optional<IndexPair> read_indices(TenantMemory& memory, const QueuePlace& place) {
  // Each read takes the owner's mmap lock, and ROCr keeps the two close enough for one. The write index comes first in
  // it, so the read index can be the later one, and ahead.
  constexpr uint64_t kUsualDistance = 72;
  if (place.read_index - place.write_index == kUsualDistance) {
    const auto words = memory.get<std::array<uint64_t, kUsualDistance / sizeof(uint64_t) + 1>>(place.write_index);
    if (!words) return std::nullopt;
    if (words->front() >= words->back()) return IndexPair{words->front(), words->back()};
  }
  const auto read = memory.get<uint64_t>(place.read_index);
  const auto write = memory.get<uint64_t>(place.write_index);
  return read && write ? std::optional(IndexPair{*write, *read}) : std::nullopt;
}

bool is_swift(std::span<const uint32_t> launches, Duration since_last, uint64_t slots) {
  const double rate = std::accumulate(launches.begin(), launches.end(), 0.0) / to_seconds(since_last);
  return rate > kSwiftLaunchRate &&
         2 * rate * to_seconds(kSwiftRecordingPeriod) < kMostOfARing * static_cast<double>(slots);
}

}  // namespace

void QueueTracker::sweep(TimePoint now, bool all, Duration usual_period) {
  context_.stays.list_contested(now, contested_);
  next_urgent_read_ = TimePoint::max();
  found_owners_gone_ = false;
  size_t open_files = 0;
  for (auto& [pid, process] : processes_) {
    // Those that are nearly due come along, so that all share one wake-up.
    if (all || now + kShortestPeriod / 2 >= process.next_read) read_process(process, now, usual_period);
    next_urgent_read_ = std::min(next_urgent_read_, process.next_read);
    if (!process.owner) continue;
    found_owners_gone_ |= process.owner->memory.state() == TenantMemory::State::kGone;
    if (++open_files > kMostOpenFiles) process.owner->memory.close();
  }
}

void QueueTracker::read_process(Process& process, TimePoint now, Duration usual_period) {
  Duration period = usual_period;
  if (process.owner) process.owner->kernels.expire(now);
  for (auto& [id, queue] : process.queues) {
    if (!queue.reading) queue.add_opaque_time(now);
    if (!queue.reading || !queue.stay || !read_queue(*process.owner, queue, now)) continue;
    if (std::ranges::binary_search(contested_, queue.stay->device())) period = kShortestPeriod;
    const double room = kMostOfARing * static_cast<double>(queue.reading->ring.slots());
    if (const double rate = queue.reading->progress.packet_rate(); room > 0 && rate * to_seconds(period) > room) {
      period = std::max(from_seconds(room / rate), kShortestPeriod);
    }
  }
  if (std::ranges::any_of(process.queues, [](const auto& entry) { return entry.second.is_recorded; })) {
    const auto queues = std::ssize(processes_) * std::ssize(process.queues);
    const bool has_swift = std::ranges::any_of(process.queues, [](const auto& entry) { return entry.second.is_swift; });
    period = std::min(
        period, std::max(has_swift ? kSwiftRecordingPeriod : kRecordingPeriod, queues * kRecordingPeriodPerQueue));
  }
  process.next_read = period < usual_period ? now + period : TimePoint::max();
  const TimePoint deadline = Clock::now() + period + kLateBy;
  for (auto& [id, queue] : process.queues) {
    if (queue.reading && queue.reading->deadline == TimePoint::max()) queue.reading->deadline = deadline;
  }
}

bool QueueTracker::read_queue(RingOwner& owner, Queue& queue, TimePoint sweep_time) {
  Reading& reading = *queue.reading;
  const std::optional<IndexPair> indices = read_indices(owner.memory, reading.place);
  const TimePoint time = Clock::now();
  if (indices) {
    ++(time > reading.deadline ? read_counts_.late : read_counts_.ok);
    queue.stay->add_frontier(sweep_time, apply(owner, queue, *indices, time));
    reading.deadline = TimePoint::max();
  } else if (owner.memory.state() != TenantMemory::State::kGone) {
    ++read_counts_.failed;
    reading.progress.observe_failure(time, *queue.stay);
    reading.deadline = {};
  }
  return indices.has_value();
}

Frontier QueueTracker::apply(RingOwner& owner, Queue& queue, IndexPair indices, TimePoint time) {
  Reading& reading = *queue.reading;
  const RingReader::Reading ring =
      reading.ring.read(owner, *rings_, indices.write, indices.read, queue.has_wave32, time);
  const QueueRead read{time, indices, ring.state, time > reading.deadline, ring.verdict, rings_->passed.sums()};
  if (context_.observer) {
    const Duration since_last = time - reading.progress.last_read();
    queue.is_swift = is_swift(rings_->passed.launches(), since_last, reading.ring.slots());
    queue.is_recorded = context_.observer->on_queue({.process = queue.stay->tenant().key,
                                                     .device = queue.stay->device(),
                                                     .queue = queue.opened_at_version,
                                                     .time = time,
                                                     .since_last = since_last,
                                                     .passed = read.passed,
                                                     .launches = rings_->passed.launches(),
                                                     .unread = ring.unread,
                                                     .frontier = ring.frontier,
                                                     .working = ring.state == QueueState::kWorking});
  }
  if (reading.progress.observe(read, *queue.stay)) last_change_ = time;
  return ring.frontier;
}

void QueueTracker::drop_gone_owners(TimePoint now) {
  for (auto& [pid, process] : processes_) {
    // A successor under the same pid has a new owner.
    if (!process.owner || process.owner->memory.state() != TenantMemory::State::kGone) continue;
    close_all(pid, now);
    process.ignored = true;
  }
}

}  // namespace wavemeter::activity
