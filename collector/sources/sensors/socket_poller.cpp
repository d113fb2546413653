#include "collector/sources/sensors/socket_poller.h"

#include <algorithm>
#include <mutex>
#include <random>
#include <utility>

namespace wavemeter::sensors {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPeriod = 1s;
// Samples of an instant, taken every whole second, would always meet a periodic load in the same phase.
constexpr Duration kInstantPeriod = 937ms;
// Any fixed period meets some load in one phase. That matters where such samples are all there is to integrate.
constexpr Duration kInstantJitter = 100ms;
constexpr Duration kSleepMargin = 5s;
// The driver gives the firmware two seconds to answer.
constexpr Duration kBlockedAfter = 3s;
// The last second of a tenant's work shows in the readings that follow it.
constexpr int kReadsAfterUse = 3;
constexpr double kSurelyBusy = 0.5;
constexpr size_t kMostUndrained = 64;

}  // namespace

Duration pause_after(const SocketReport& report, bool in_use) {
  // Tenants cannot be seen from every container, but a GPU this busy will not fall asleep anyway.
  const bool busy = in_use || report.reading.busy >= kSurelyBusy;
  if (!busy && report.time_to_sleep) return *report.time_to_sleep + kSleepMargin;
  return report.reading.averaged ? kPeriod : kInstantPeriod;
}

// Owned by the thread too, which may outlive the poller if the driver never lets it go.
struct SocketPoller::Shared {
  Shared(const Socket& socket, bool start_paused, int eager, Duration first_lag)
      : reader(socket), eager_reads(eager), lag(first_lag), paused(start_paused) {}

  SocketReader reader;  // the thread's alone

  mutable std::mutex mutex;
  int eager_reads;
  Duration lag;
  TimePoint last_read;
  bool paused;
  bool in_use = false;
  std::optional<TimePoint> busy_since = Clock::now();
  std::optional<SocketReport> report;
  std::vector<PowerReading> readings;
  bool rested = false;  // the pause since the last read was long, and meant to be
  std::minstd_rand random;

  bool is_blocked() const { return busy_since && Clock::now() - *busy_since > kBlockedAfter; }

  Duration time_to_next_read() const {
    if (!report) return {};
    return last_read + pause_after(*report, in_use || eager_reads > 0) - Clock::now();
  }

  Duration step() {
    std::unique_lock lock(mutex);
    const bool due = time_to_next_read() <= Duration::zero();
    const bool pause = paused;
    const TimePoint now = Clock::now();
    busy_since = now;
    lock.unlock();

    reader.set_paused(pause);
    std::optional<SocketReport> fresh;
    if (due) fresh = reader.read(now);

    lock.lock();
    // Nobody knows at which moment of a blocked read its values held.
    const bool timely = !is_blocked();
    busy_since.reset();
    if (fresh) {
      last_read = now + std::exchange(lag, {});
      eager_reads = std::max(eager_reads - 1, 0);
      PowerReading& reading = fresh->reading;
      if (!reading.averaged && !reading.accumulator) last_read += Duration(random() % kInstantJitter.count());
      reading.after_rest = std::exchange(rested, timely && pause_after(*fresh, in_use || eager_reads > 0) > kPeriod);
      if (timely && readings.size() < kMostUndrained) readings.push_back(reading);
      report.swap(fresh);
    }
    return time_to_next_read();
  }
};

SocketPoller::SocketPoller(const Socket& socket, bool paused, int eager_reads, Duration lag)
    : socket_(socket),
      shared_(std::make_shared<Shared>(socket, paused, eager_reads, lag)),
      worker_("sensors", [shared = shared_] { return shared->step(); }) {}

void SocketPoller::set_in_use(bool in_use) {
  const std::scoped_lock lock(shared_->mutex);
  if (std::exchange(shared_->in_use, in_use) == in_use) return;
  if (in_use) worker_.wake();
  shared_->eager_reads = std::max(shared_->eager_reads, kReadsAfterUse);
}

void SocketPoller::set_paused(bool paused) {
  const std::scoped_lock lock(shared_->mutex);
  if (!std::exchange(shared_->paused, paused) && paused) worker_.wake();
}

void SocketPoller::append_readings(std::vector<PowerReading>& out) {
  const std::scoped_lock lock(shared_->mutex);
  out.insert(out.end(), shared_->readings.begin(), shared_->readings.end());
  shared_->readings.clear();
}

void SocketPoller::append_to(SensorSnapshot& snapshot) const {
  const std::scoped_lock lock(shared_->mutex);
  SourceStatus status{.collector = "sensors", .gpu = socket_.gpu};
  if (shared_->is_blocked()) {
    status.reason = "blocked";
    status.detail = "A read of the GPU's sensors has not returned for over 3 s.";
    status.remedy = "Look in the kernel's log for SMU timeouts. The GPU may need a reset.";
  } else if (const std::optional<SocketReport>& report = shared_->report) {
    snapshot.sockets.push_back(report->sensors);
    snapshot.statuses.insert(snapshot.statuses.end(), report->statuses.begin(), report->statuses.end());
    return;
  } else {
    status.reason = "starting";
    status.detail = "The GPU's sensors have not been read yet.";
  }
  snapshot.statuses.push_back(std::move(status));
}

bool SocketPoller::has_tried() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->report || shared_->is_blocked();
}

}  // namespace wavemeter::sensors
