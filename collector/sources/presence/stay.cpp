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

}  // namespace

Stay::Stay(TenantPtr tenant, DeviceId device, Source source, TimePoint since)
    : tenant_(std::move(tenant)), device_(device), source_(source), present_{since, TimePoint::max()} {}

void Stay::add_work(Interval interval) {
  const std::scoped_lock lock(mutex_);
  work_.add(interval);
  last_work_ = std::max(last_work_, interval.end);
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
  return present_.end <= taken_until_ && submissions_.empty();
}

void Stay::take(Interval window, TimePoint observed, WindowActivity& out) {
  const std::scoped_lock lock(mutex_);
  // Submissions that were seen after their window was taken go to the next one, so that none is lost.
  const uint64_t submitted = take_submissions(window.end);
  if (present_.overlaps(window) || submitted > 0) {
    const uint32_t index = use_of(*tenant_, out);
    ProcessUse& use = out.uses[index];
    describe(window, use);
    use.only_memory &= source_ == Source::kMemory;
    (source_ == Source::kQueues ? use.packets : use.jobs) += submitted;
    use.doubtful |= source_ != Source::kMemory && observed < std::min(window.end, present_.end);
    for (const Interval& work : work_.intervals()) {
      if (work.begin >= window.end) break;
      out.spans.push_back({index, work.begin, std::min(work.end, window.end)});
    }
  }
  work_.drop_before(window.end);
  doubt_.drop_before(window.end);
  fringe_.drop_before(window.end);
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

void Stay::describe(Interval window, ProcessUse& use) {
  work_.drop_before(window.begin);
  doubt_.drop_before(window.begin);
  use.doubtful |= !doubt_.intervals().empty() && doubt_.intervals().front().overlaps(window);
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
