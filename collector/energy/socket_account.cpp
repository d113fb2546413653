#include "collector/energy/socket_account.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavemeter::energy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestStep = 5s;
// How long a reading waits for a device whose windows have stalled.
constexpr Duration kPatience = 5s;
// How long windows wait for a reading before they are tallied without one.
constexpr Duration kWindowsKept = 4s;
// A reading is idle only after this long without work, since the sensor lags.
constexpr Duration kQuietTime = 1500ms;
constexpr double kInstantSeconds = 0.1;
constexpr double kLongestRowSeconds = 2.5;
constexpr double kLeastCoverage = 0.95;
constexpr double kFirmwareBusy = 0.1;

Microjoules to_microjoules(double joules) { return static_cast<Microjoules>(std::llround(joules * 1e6)); }

// Gives each share its part of `total`, exactly. Returns false if no weight is above 0.
bool apportion(Microjoules total, const std::vector<double>& weights, Microjoules Energy::* kind,
               std::vector<SocketAccount::Share>& shares) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isnormal(sum)) return false;
  double so_far = 0;
  Microjoules given = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    so_far += weights[i];
    const auto due = so_far >= sum ? total : static_cast<Microjoules>(static_cast<double>(total) * (so_far / sum));
    shares[i].energy.*kind = due - given;
    given = due;
  }
  return true;
}

}  // namespace

void SocketAccount::set_devices(const std::vector<const Device*>& devices) {
  const auto units_of = [](const Device* device) { return device->compute ? device->compute->compute_units : 0; };
  const bool sized = std::ranges::all_of(devices, [&](const Device* device) { return units_of(device) > 0; });
  double units = 0;
  for (const Device* device : devices) units += sized ? units_of(device) : 1;
  members_.clear();
  for (const Device* device : devices) members_.push_back({device->id, (sized ? units_of(device) : 1) / units});
}

void SocketAccount::forget_events() {
  windows_.forget_events();
  model_.forget_events();
  hindsight_.forget_steps();
  step_tally_.total.uncounted = ~0U;
}

void SocketAccount::add_window(const CounterWindow& window, const WindowShares& shares) {
  const auto member = std::ranges::find(members_, window.device, &Member::id);
  if (member == members_.end()) return;
  member->covered_until = window.end;
  windows_.add_window(window, shares, member->size);
  settle_readings();
  const TimePoint needed_from = waiting_.empty() ? window.end : std::max(waiting_.front().time, window.end - kPatience);
  if (needed_from - tallied_until_ > kWindowsKept + 1s) tally_until(needed_from - kWindowsKept);
}

void SocketAccount::add_reading(const sensors::PowerReading& reading) {
  if (members_.empty()) return;
  const Interval interval = meter_.advance(reading);
  has_power_ = has_power_ || reading.watts || interval.from_accumulator;
  if (interval.measured_seconds > 0) from_accumulator_ = interval.from_accumulator;
  waiting_.push_back({.time = reading.time,
                      .interval = interval,
                      .watts = meter_.watts(),
                      .averaged = reading.averaged,
                      .clock_hertz = reading.clock_hertz.value_or(0),
                      .firmware_busy = reading.busy >= kFirmwareBusy});
  settle_readings();
}

void SocketAccount::settle_readings() {
  if (waiting_.empty()) return;
  const auto [slowest, fastest] = std::ranges::minmax(members_, {}, &Member::covered_until);
  const TimePoint now = std::max(fastest.covered_until, waiting_.back().time);
  const TimePoint ready_until = std::max(slowest.covered_until, now - kPatience);
  auto reading = waiting_.begin();
  for (; reading != waiting_.end() && reading->time <= ready_until; ++reading) settle(*reading);
  waiting_.erase(waiting_.begin(), reading);
}

void SocketAccount::settle(const MeteredReading& reading) {
  learn_from(reading);
  tally_until(reading.time);
  step_.measured.joules += reading.interval.joules;
  step_.measured.measured_seconds += reading.interval.measured_seconds;
  step_.measured.unmeasured_seconds += reading.interval.unmeasured_seconds;
  if (!step_.begin) {
    step_.begin = reading.time;
    step_tally_.clear();
  }
  if (reading.time - *step_.begin >= kShortestStep) close_step(reading.time);
}

void SocketAccount::learn_from(const MeteredReading& reading) {
  const Usage& usage = around_reading_.total;
  // Sums the `seconds` before the reading, and tells whether windows cover them.
  const auto look_back = [&](double seconds) {
    around_reading_.clear();
    windows_.sum(reading.time - from_seconds(seconds), reading.time, around_reading_);
    return usage.held_seconds >= kLeastCoverage * seconds;
  };
  const Interval& interval = reading.interval;
  const bool by_accumulator = interval.from_accumulator && interval.measured_seconds <= kLongestRowSeconds;
  if (!by_accumulator && !reading.watts) return;
  const double watts = by_accumulator ? interval.joules / interval.measured_seconds : *reading.watts;
  const double sensor_seconds = reading.averaged ? kSensorSeconds : kInstantSeconds;
  const double seconds = by_accumulator ? interval.measured_seconds : sensor_seconds;

  if (look_back(seconds) && usage.working) return model_.observe(around_reading_, seconds, watts, reading.clock_hertz);
  const bool covered = look_back(to_seconds(kQuietTime));
  if (usage.working) return;
  if (reading.firmware_busy && (usage.unverified || !covered)) {
    step_.hidden_work = true;
  } else if (covered) {
    idle_.add(watts);
  }
}

void SocketAccount::tally_until(TimePoint time) {
  if (time <= tallied_until_) return;
  windows_.sum(tallied_until_, time, step_tally_);
  tallied_until_ = time;
  windows_.drop_before(time - kQuietTime);
}

std::optional<double> SocketAccount::idle_watts() const {
  return configured_idle_watts_ ? configured_idle_watts_ : idle_.watts();
}

void SocketAccount::close_step(TimePoint end) {
  const Interval& measured = step_.measured;
  const Microjoules total = to_microjoules(measured.joules);
  latest_ = {.idle = total};
  if (step_tally_.total.working || step_.hidden_work) {
    const double idle = idle_watts().value_or(0);
    latest_.idle = to_microjoules(std::min(idle * measured.measured_seconds, measured.joules));
    latest_.active = total - latest_.idle;
    if (step_tally_.total.working) model_.fit(idle, step_tally_.total.uncounted);
  }
  latest_seconds_ = measured.measured_seconds;
  shares_.clear();
  if (latest_seconds_ > 0) split(latest_);

  total_ += latest_;
  unmeasured_seconds_ += measured.unmeasured_seconds;
  for (const Share& share : shares_) {
    if (share.tenant.workload != kForgotten) totals_[share.tenant] += share.energy;
  }
  step_ = {.begin = end};
  step_tally_.clear();
}

bool SocketAccount::split_by_model(Microjoules active) {
  weights_.clear();
  for (const Tally::Entry& entry : step_tally_.entries) weights_.push_back(model_.predict(entry));
  const double predicted = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  if (!std::isnormal(predicted)) return false;
  for (double& weight : weights_) weight = to_joules(active) * (weight / predicted);
  hindsight_.adjust(model_, step_tally_, weights_);
  return apportion(active, weights_, &Energy::active, shares_);
}

void SocketAccount::split(Energy energy) {
  for (const Tally::Entry& entry : step_tally_.entries) shares_.push_back({entry.tenant});
  const auto split_by = [&](Microjoules Energy::* kind, auto weight_of) {
    weights_.clear();
    for (const Tally::Entry& entry : step_tally_.entries) weights_.push_back(weight_of(entry));
    return apportion(energy.*kind, weights_, kind, shares_);
  };
  Energy unclaimed;
  if (!split_by_model(energy.active) &&
      !split_by(&Energy::active, [](const Tally::Entry& entry) { return entry.usage.busy_seconds; })) {
    unclaimed.active = energy.active;
  }
  if (!split_by(&Energy::idle, [](const Tally::Entry& entry) { return entry.usage.held_seconds; })) {
    unclaimed.idle = energy.idle;
  }
  shares_.push_back({{kUnattributed, members_.front().id}, unclaimed});
}

void SocketAccount::rename(WorkloadId from, WorkloadId into) {
  windows_.rename(from, into);
  step_tally_.rename(from, into);
  hindsight_.forget(from);
  for (Share& share : shares_) {
    if (share.tenant.workload == from) share.tenant.workload = into;
  }
}

std::optional<SocketEnergy> SocketAccount::report(const std::string& gpu) const {
  if (!has_power_ || members_.empty()) return std::nullopt;
  SocketEnergy report{.gpu = gpu,
                      .source = from_accumulator_ ? "accumulator" : "power",
                      .energy = total_,
                      .unmeasured_seconds = unmeasured_seconds_,
                      .idle_watts = idle_watts(),
                      .model = model_.report(windows_.events())};
  if (latest_seconds_ > 0) {
    report.step_active_watts = to_joules(latest_.active) / latest_seconds_;
    report.step_idle_watts = to_joules(latest_.idle) / latest_seconds_;
  }
  return report;
}

}  // namespace wavemeter::energy
