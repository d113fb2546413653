#include "collector/sources/activity/file_poller.h"

#include <algorithm>

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFullPeriod = 1s;
constexpr Duration kClientPeriod = 250ms;
// Occupancy is all that is known of an opaque queue. For the others it only weighs their active time.
constexpr Duration kOpaqueOccupancyPeriod = 100ms;
constexpr Duration kOccupancyPeriod = 500ms;
constexpr Duration kJustNow = 30ms;
constexpr int kPeriodsValid = 3;

}  // namespace

Duration FilePoller::step() {
  const TimePoint now = Clock::now();
  const bool full = now >= next_full_step_;
  if (full) next_full_step_ = now + kFullPeriod;
  clients_.take_work(use_fdinfo_, now);
  clients_.poll(now, full);
  context_->stays.set_observed(Source::kFdinfo, now);
  if (!context_->devices.all().empty()) clients_.search(now);
  has_clients_ = clients_.has_work();
  if (newcomers_.exchange(false) || full) read_memory();
  const Duration occupancy_period = read_occupancy(now);
  stays_.clear();
  return std::min({next_full_step_ - now, occupancy_period, has_clients_ ? kClientPeriod : kFullPeriod});
}

void FilePoller::read_memory() {
  context_->stays.list(Source::kQueues, stays_);
  context_->stays.list(Source::kJobs, owners_);
  owners_.insert(owners_.end(), stays_.begin(), stays_.end());
  clients_.search_owners(owners_);
  owners_.clear();
  clients_.report_memory(Clock::now());
  for (const StayPtr& stay : stays_) {
    const auto held = stay->holdings();
    if (!held) continue;
    stay->set_memory(with_kfd_figure(clients_.memory_of(stay->tenant(), stay->device()),
                                     context_->kfd.vram_bytes(held->kfd_pid, held->gpu_id),
                                     context_->devices.vram_is_gtt(stay->device())));
  }
}

Duration FilePoller::read_occupancy(TimePoint now) {
  // Each read scans the GPU's registers, so an early step must not add one.
  if (now - last_occupancy_ < kOpaqueOccupancyPeriod) return kOpaqueOccupancyPeriod - (now - last_occupancy_);
  Duration next = kFullPeriod;
  context_->stays.list_contested(now, contested_);
  context_->stays.list(Source::kQueues, stays_);
  for (const StayPtr& stay : stays_) {
    const auto held = stay->holdings();
    if (!held || held->compute_queues == 0 || !std::ranges::binary_search(contested_, stay->device())) continue;
    const bool opaque = held->readable_queues < held->compute_queues;
    if (!opaque && !stay->worked_since(now - kJustNow)) continue;
    const auto units = context_->kfd.cu_occupancy(held->kfd_pid, held->gpu_id);
    if (!units) continue;
    const Duration period = opaque ? kOpaqueOccupancyPeriod : kOccupancyPeriod;
    if (opaque || *units > 0) stay->set_occupancy(*units, now + kPeriodsValid * period);
    next = std::min(next, period);
    last_occupancy_ = now;
  }
  return next;
}

}  // namespace wavemeter::activity
