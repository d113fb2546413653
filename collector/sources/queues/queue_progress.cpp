#include "collector/sources/queues/queue_progress.h"

#include <algorithm>
#include <utility>

namespace wavemeter::activity {
namespace {

// What is charged for work that began and ended between two reads. Longer work would mostly have been caught.
constexpr Duration kUnseenBurst = std::chrono::milliseconds(5);
// Tenants can write their indices, and no ring takes this many packets between two reads.
constexpr uint64_t kImplausiblePackets = uint64_t{1} << 32;

bool is_pending(IndexPair indices) { return indices.write > indices.read; }

// A change of state is put halfway between the reads, which errs as often early as late.
Interval work_between(Interval gap, bool was_pending, bool now_pending) {
  if (was_pending) return {gap.begin, now_pending ? gap.end : gap.middle()};
  return {gap.middle(), now_pending ? gap.end : std::min(gap.end, gap.middle() + kUnseenBurst)};
}

}  // namespace

bool QueueProgress::observe(TimePoint time, IndexPair indices, bool late, Stay& stay) {
  const Interval gap{time_, std::max(time_, time)};
  time_ = gap.end;
  const std::optional<IndexPair> before = std::exchange(indices_, indices);
  if (!before || indices.write - before->write >= kImplausiblePackets) {
    stay.add_doubt(gap);
    return false;
  }
  const uint64_t packets = indices.write - before->write;
  const bool moved = packets > 0 || indices.read != before->read;
  if (packets > 0) stay.add_submissions(gap.middle(), packets);
  const bool worked = moved || is_pending(indices);
  if (worked) stay.add_work(work_between(gap, is_pending(*before), is_pending(indices)));
  // The indices only grow, so if neither moved, even a late read proves that nothing changed.
  if (late && moved) stay.add_doubt(gap);
  const bool changed = worked && !(is_pending(*before) && is_pending(indices));
  if (changed) stay.add_fringe(gap);
  return changed;
}

void QueueProgress::observe_failure(TimePoint time, Stay& stay) const { stay.add_doubt({time_, time}); }

void QueueProgress::observe_end(TimePoint time, bool late, Stay& stay) const {
  const Interval gap{time_, time};
  if (indices_ && is_pending(*indices_)) stay.add_work({gap.begin, gap.middle()});
  if (late || !indices_) stay.add_doubt(gap);
}

}  // namespace wavemeter::activity
