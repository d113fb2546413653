#include "collector/sources/activity/watcher.h"

#include <algorithm>
#include <array>

#include "base/heap.h"
#include "collector/sources/presence/statuses.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCheckPeriod = 1s;
// A check that is nearly due joins a wake-up for something else.
constexpr Duration kCheckSlack = 120ms;
constexpr Duration kShortestPublishPeriod = 50ms;
constexpr Duration kStalledAfter = 5s;

}  // namespace

Watcher::Watcher(std::shared_ptr<Context> context, const config::Settings& settings)
    : context_(std::move(context)),
      queues_(*context_),
      jobs_(*context_),
      orders_{.ebpf = settings.collector.ebpf, .hook = settings.ebpf_hook} {
  load(orders_);
  publish(Clock::now());
}

void Watcher::load(const Orders& orders) {
  loaded_ = orders;
  queues_.load(orders.ebpf, orders.hook);
  jobs_.load(orders.ebpf);
  // libbpf has parsed and freed the kernel's type information, which takes megabytes.
  return_free_heap();
}

void Watcher::run(const OnChange& on_change) {
  TimePoint next_check;
  TimePoint next_publish;
  uint64_t published_version = 0;
  while (!stopping_) {
    // The flags are taken before the time, so that what is read now lies after the edge.
    const bool edge = edge_.exchange(false);
    const bool ordered = check_due_.exchange(false);
    const TimePoint now = Clock::now();
    const bool needed_fdinfo = jobs_.needs_fdinfo();
    const bool checking = ordered || now + kCheckSlack >= next_check;
    if (checking) {
      check(now);
      next_check = now + kCheckPeriod + kCheckSlack / 2;
    }
    const TimePoint jobs_due = jobs_.step(now);
    const TimePoint queues_due = queues_.step(now, edge || ordered);
    const bool changed = queues_.version() != published_version;
    if (checking || (changed && now >= next_publish)) {
      publish(now);
      published_version = queues_.version();
      next_publish = now + kShortestPublishPeriod;
      if (changed || ordered || needed_fdinfo != jobs_.needs_fdinfo()) on_change(jobs_.needs_fdinfo());
    }
    const TimePoint publish_due = queues_.version() != published_version ? next_publish : TimePoint::max();
    alarm_.sleep_until(std::min({next_check, jobs_due, queues_due, publish_due}), queues_.event_fd(), jobs_.event_fd());
  }
}

void Watcher::check(TimePoint now) {
  std::unique_lock lock(mutex_);
  const Orders orders = orders_;
  lock.unlock();
  if (orders.ebpf != loaded_.ebpf || orders.hook != loaded_.hook) load(orders);
  queues_.check(now);
  jobs_.check(now, orders.paused);
  context_->stays.prune(now);
  context_->tenants.release_unused();
}

void Watcher::publish(TimePoint now) {
  const Tenants::Counts tenants = context_->tenants.counts();
  ActivitySnapshot snapshot{.processes = tenants.all, .unverified_processes = tenants.unverified};
  queues_.describe(snapshot);
  jobs_.describe(snapshot);
  const std::scoped_lock lock(mutex_);
  snapshot_ = std::move(snapshot);
  published_ = now;
}

ActivitySnapshot Watcher::snapshot() const {
  const std::scoped_lock lock(mutex_);
  ActivitySnapshot snapshot = snapshot_;
  if (Clock::now() - published_ > kStalledAfter) snapshot.statuses.front() = stalled_status();
  return snapshot;
}

void Watcher::stop() {
  stopping_ = true;
  alarm_.ring();
}

void Watcher::order(const std::function<void(Orders&)>& change) {
  {
    const std::scoped_lock lock(mutex_);
    change(orders_);
  }
  check_due_ = true;
  alarm_.ring();
}

void Watcher::mark_edge() {
  if (!edge_.exchange(true)) alarm_.ring();
}

}  // namespace wavemeter::activity
