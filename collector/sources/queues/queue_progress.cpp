#include "collector/sources/queues/queue_progress.h"

#include <algorithm>
#include <utility>

namespace wavemeter::activity {
namespace {

// Work that began and ended between two reads is hardly charged: at other times a read catches such work, and it is
// then charged too much.
constexpr Duration kUnseenPacket = std::chrono::microseconds(5);
// Tenants can write their indices, and no ring takes this many packets between two reads.
constexpr uint64_t kImplausiblePackets = uint64_t{1} << 32;

// A change of state is put halfway between the reads, which errs as often early as late.
Interval part_of(Interval gap, bool at_begin, bool at_end) {
  return {at_begin ? gap.begin : gap.middle(), at_end ? gap.end : gap.middle()};
}

void add_waits(Interval gap, QueueState before, QueueState after, Stay& stay) {
  for (const QueueState kind : {QueueState::kAtBarrier, QueueState::kPolling}) {
    if (before == kind || after == kind)
      stay.add_wait(part_of(gap, before == kind, after == kind), kind == QueueState::kPolling);
  }
}

}  // namespace

bool QueueProgress::observe(const QueueRead& read, Stay& stay) {
  const Interval gap{time_, std::max(time_, read.time)};
  time_ = gap.end;
  const IndexPair before = std::exchange(indices_, read.indices).value_or(read.indices);
  const QueueState was = std::exchange(state_, read.state);
  const uint64_t packets = read.indices.write - before.write;
  const uint64_t passed = std::min<uint64_t>(read.indices.read - before.read, kImplausiblePackets);
  if (read.packets != PacketVerdict::kOk) stay.add_unread(gap, read.packets);
  if (packets >= kImplausiblePackets) {
    stay.add_doubt(gap);
    return false;
  }
  packet_rate_ = gap.length() > Duration::zero() ? static_cast<double>(packets) / to_seconds(gap.length()) : 0;
  if (packets > 0) stay.add_submissions(gap.middle(), packets);
  add_waits(gap, was, read.state, stay);

  const bool was_working = was == QueueState::kWorking;
  const bool is_working = read.state == QueueState::kWorking;
  const bool worked = passed > 0 || was_working || is_working;
  Interval work = part_of(gap, was_working, is_working);
  if (!was_working && !is_working)
    work.end = std::min(gap.end, work.end + static_cast<int64_t>(passed) * kUnseenPacket);
  if (worked) stay.add_work(work);
  if (!read.passed.empty()) stay.add_launches(work, gap.end, read.passed);
  // The indices only grow, so if neither moved, even a late read proves that nothing changed.
  if (read.late && passed > 0) stay.add_doubt(gap);
  const bool changed = worked && !(was_working && is_working);
  if (changed) stay.add_fringe(gap);
  return changed;
}

void QueueProgress::observe_failure(TimePoint time, Stay& stay) const {
  stay.add_doubt({time_, time});
  stay.add_unread({time_, time}, PacketVerdict::kUnreadable);
}

void QueueProgress::observe_end(TimePoint time, bool late, Stay& stay) const {
  const Interval gap{time_, time};
  if (state_ == QueueState::kWorking) stay.add_work({gap.begin, gap.middle()});
  add_waits(gap, state_, QueueState::kDrained, stay);
  if (late) observe_failure(time, stay);
}

}  // namespace wavemeter::activity
