#include "collector/sources/presence/stay.h"

#include <algorithm>

namespace wavemeter::activity {
namespace {

constexpr size_t kMaxSubmissions = 4096;
constexpr Duration kSubmissionGrain = std::chrono::microseconds(500);

// A process with both queues and DRM jobs is still one use.
uint32_t use_of(const Tenant& tenant, WindowActivity& out) {
  const auto found = std::ranges::find(out.uses, tenant.key, &ProcessUse::process);
  const auto index = static_cast<uint32_t>(found - out.uses.begin());
  if (found == out.uses.end()) out.uses.push_back({.process = tenant.key, .only_memory = true});
  return index;
}

void list_spans(IntervalSet& set, Interval window, uint32_t use, std::vector<ActiveSpan>& out) {
  set.drop_before(window.begin);
  for (const Interval& interval : set.intervals()) {
    if (interval.begin >= window.end) break;
    out.push_back({use, interval.begin, std::min(interval.end, window.end)});
  }
}

}  // namespace

Stay::Stay(TenantPtr tenant, DeviceId device, Source source, TimePoint since)
    : tenant_(std::move(tenant)), device_(device), source_(source), present_{since, TimePoint::max()} {}

void Stay::add_work(Interval interval) {
  const std::scoped_lock lock(mutex_);
  work_.add(interval);
  last_work_ = std::max(last_work_, interval.end);
}

void Stay::add_side_work(Interval interval) {
  const std::scoped_lock lock(mutex_);
  side_work_.add(interval);
}

void Stay::add_wait(Interval interval, bool polls) {
  const std::scoped_lock lock(mutex_);
  waits_.add(interval);
  if (polls) polls_.add(interval);
}

void Stay::add_unread(Interval interval, PacketVerdict why) {
  const std::scoped_lock lock(mutex_);
  unread_.add(interval);
  why_unread_ = why;
}

void Stay::add_launches(Interval when, TimePoint seen, std::span<const KernelWaves> passed) {
  const std::scoped_lock lock(mutex_);
  launches_.add(when, seen, passed);
}

void Stay::add_frontier(TimePoint time, const Frontier& frontier) {
  const std::scoped_lock lock(mutex_);
  launches_.add(time, frontier);
}

void Stay::add_doubt(Interval interval) {
  const std::scoped_lock lock(mutex_);
  doubt_.add(interval);
}

void Stay::add_fringe(Interval interval) {
  const std::scoped_lock lock(mutex_);
  fringe_.add(interval);
}

void Stay::add_submissions(TimePoint time, uint64_t count) {
  const std::scoped_lock lock(mutex_);
  const bool close_to_last =
      !submissions_.empty() && std::chrono::abs(time - submissions_.back().time) < kSubmissionGrain;
  if (close_to_last || submissions_.size() == kMaxSubmissions) {
    submissions_.back().count += count;
  } else {
    submissions_.push_back({time, count});
  }
}

void Stay::set_holdings(const Holdings& holdings) {
  const std::scoped_lock lock(mutex_);
  holdings_ = holdings;
}

void Stay::set_memory(const Memory& memory) {
  const std::scoped_lock lock(mutex_);
  memory_ = memory;
}

void Stay::set_occupancy(uint32_t compute_units, TimePoint valid_until) {
  const std::scoped_lock lock(mutex_);
  occupancy_ = compute_units;
  occupancy_until_ = valid_until;
}

void Stay::leave(TimePoint time) {
  const std::scoped_lock lock(mutex_);
  present_.end = std::min(present_.end, time);
}

std::optional<Holdings> Stay::holdings() const {
  const std::scoped_lock lock(mutex_);
  return present_.end == TimePoint::max() ? std::optional(holdings_) : std::nullopt;
}

bool Stay::worked_since(TimePoint time) const {
  const std::scoped_lock lock(mutex_);
  return last_work_ >= time;
}

bool Stay::left_before(TimePoint time) const {
  const std::scoped_lock lock(mutex_);
  return present_.end < time;
}

bool Stay::is_spent() const {
  const std::scoped_lock lock(mutex_);
  return present_.end <= taken_until_ && submissions_.empty() && launches_.empty();
}

void Stay::take(Interval window, TimePoint observed, WindowActivity& out) {
  const std::scoped_lock lock(mutex_);
  // Submissions that were seen after their window was taken go to the next one, so that none is lost.
  const uint64_t submitted = take_submissions(window.end);
  if (present_.overlaps(window) || submitted > 0 || !launches_.empty()) {
    const uint32_t index = use_of(*tenant_, out);
    ProcessUse& use = out.uses[index];
    describe(window, source_ == Source::kMemory || observed >= std::min(window.end, present_.end), use);
    use.only_memory &= source_ == Source::kMemory;
    (source_ == Source::kQueues ? use.packets : use.jobs) += submitted;
    if (source_ == Source::kQueues) use.leeway = launches_.take(window.end, index, out.launches);
    list_spans(work_, window, index, out.spans);
    list_spans(side_work_, window, index, out.side_spans);
    list_spans(waits_, window, index, out.waits);
  }
  for (IntervalSet* set : {&work_, &side_work_, &waits_, &polls_, &unread_, &doubt_, &fringe_}) {
    set->drop_before(window.end);
  }
  taken_until_ = window.end;
}

uint64_t Stay::take_submissions(TimePoint end) {
  uint64_t count = 0;
  std::erase_if(submissions_, [&](const Submissions& submissions) {
    if (submissions.time >= end) return false;
    count += submissions.count;
    last_submit_ = std::max(last_submit_, std::optional(submissions.time));
    return true;
  });
  return count;
}

void Stay::describe(Interval window, bool is_observed, ProcessUse& use) {
  const bool doubtful = doubt_.take(window) || !is_observed;
  use.doubtful |= doubtful;
  use.polls |= polls_.take(window);
  work_.drop_before(window.begin);
  if (source_ != Source::kQueues) {
    const bool worked = !work_.intervals().empty() && work_.intervals().front().overlaps(window);
    if (worked || doubtful) use.rings = PacketVerdict::kDrmJobs;
  } else if (unread_.take(window) || !is_observed) {
    use.rings = is_observed ? why_unread_ : PacketVerdict::kUnreadable;
  }
  fringe_.drop_before(window.begin);
  // One that is known already and lies past the end counts too, since the counters are sampled a little late.
  if (!fringe_.intervals().empty()) use.fringe = std::max(use.fringe, fringe_.intervals().front().length());
  use.packets_known |= source_ == Source::kQueues && (holdings_.readable_queues > 0 || last_submit_);
  use.jobs_known |= source_ == Source::kJobs;
  use.last_submit = std::max(use.last_submit, last_submit_);
  // The figures of a stay with queues hold those of fdinfo.
  use.vram_bytes = std::max(use.vram_bytes, memory_.vram);
  use.gtt_bytes = std::max(use.gtt_bytes, memory_.gtt);
  if (window.begin < occupancy_until_) use.cu_occupancy = occupancy_;
}

}  // namespace wavemeter::activity
