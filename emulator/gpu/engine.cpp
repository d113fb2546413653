#include "emulator/gpu/engine.h"

#include <algorithm>
#include <utility>

namespace emu {
namespace {

constexpr Nanos kHistory = 2 * kSecond;
constexpr Nanos kIdleSlowdown = 6;  // to a few hundred MHz
constexpr Nanos kGfxoffDelay = 20 * kMillisecond;

// Exact for whole rates, so that a tenant's total is count x busy x rate and not one less.
long double product(double rate, long double time) { return static_cast<long double>(rate) * time / kSecond + 1e-6L; }
uint64_t scaled(double rate, Nanos time) { return static_cast<uint64_t>(product(rate, time)); }

}  // namespace

uint64_t Work::Kernel::count(const EventModel& model) const {
  if (model.name == "sq_waves") return waves;
  const auto stated = profile.rates.find(model.event);
  const double rate = stated != profile.rates.end() ? stated->second : model.rate(profile.waves_per_second);
  if (stated == profile.rates.end() && model.basis != Basis::kWaves) {
    return model.basis == Basis::kBusyCycles ? static_cast<uint64_t>(rate * shared_seconds) : 0;
  }
  const int sign = (model.name == "gl2c_miss" ? 1 : 0) - (model.name == "gl2c_hit" ? 1 : 0);
  return static_cast<uint64_t>(
      std::max(product(rate, effort) + sign * profile.spoilable_hits * spoiled / kSecond, 0.0L));
}

uint64_t Work::count(const EventModel& model) const {
  uint64_t sum = 0;
  for (const Kernel& kernel : kernels) sum += kernel.count(model);
  return sum;
}

double Work::joules() const {
  double sum = 0;
  for (const Kernel& kernel : kernels) sum += kernel.joules;
  return sum;
}

double Work::traffic_of(const Run& run) const {
  return run.polls ? 0 : kernels[run.kernel].profile.waves_per_second * run.load;
}

// Only differences of it mean anything, and only while the set of works stays the same.
Tally Engine::reading(const Meter& meter) const {
  const EventModel& model = meter.model;
  if (meter.mode == Meter::Mode::kStuck) return {};
  if (meter.mode == Meter::Mode::kRunningFree) return {scaled(model.free_running_rate(), busy_ + idle_cycles_)};
  if (model.basis == Basis::kClock) return {scaled(model.rate(0), busy_ + idle_cycles_)};
  if (model.basis == Basis::kIdleCycles) return {scaled(model.rate(0), idle_cycles_)};
  const bool sees_every_queue = model.event.block != kSq || meter.mode == Meter::Mode::kPerfect;
  Tally sums{};
  for (const auto& work : works_) {
    if (!sees_every_queue && !work->perfcount_enabled) continue;
    sums.at(model.basis == Basis::kWaves ? work->pattern % sums.size() : 0) += work->count(model);
  }
  return sums;
}

void Engine::advance(Nanos time) {
  if (time <= time_) return;
  for (Meter* meter : meters_) meter->before = reading(*meter);
  while (time_ < time) {
    Nanos until = time;
    for (const auto& work : works_) {
      if (work->runs.empty()) continue;
      const wire::Span span = work->runs.front().span;
      until = std::min(until, span.begin > time_ ? span.begin : span.end);
    }
    step(until);
  }
  for (Meter* meter : meters_) {
    const Tally after = reading(*meter);
    const bool slowed = speed_ < 1 && meter->model.basis != Basis::kWaves;
    for (size_t pattern = 0; pattern < after.size(); ++pattern) {
      const uint64_t added = after[pattern] - meter->before[pattern];
      meter->total[pattern] += slowed ? static_cast<uint64_t>(static_cast<double>(added) * speed_) : added;
    }
  }
  std::erase_if(works_, [](const auto& work) { return work->runs.empty(); });
  while (history_.size() > 2 && history_[1].time < time_ - kHistory) history_.pop_front();
}

// The neighbours' part of the GPU's traffic. One whose dispatches end before `time` is taken to send more of the same.
double Engine::pressure_on(const Work& work, const Work::Run& run, Nanos time) const {
  if (work.contention == 0) return 0;
  double others = 0;
  for (const auto& other : works_) {
    if (other.get() == &work || other->runs.empty()) continue;
    const auto then = std::ranges::upper_bound(other->runs, time, {}, [](const auto& each) { return each.span.end; });
    others += other->traffic_of(then != other->runs.end() ? *then : other->runs.back());
  }
  return others > 0 ? others / (others + work.traffic_of(run)) : 0;
}

// Returns the joules that it took.
double Engine::carry_on(Work& work, Nanos until, size_t sharing) const {
  Work::Run& run = work.runs.front();
  Work::Kernel& kernel = work.kernels[run.kernel];
  const Nanos length = until - time_;
  const Nanos whole = run.span.end - run.span.begin;
  const auto launched = static_cast<uint64_t>(static_cast<long double>(run.waves) * (until - run.span.begin) / whole);
  kernel.waves += launched - std::exchange(run.waves_launched, launched);
  kernel.shared_seconds += seconds(length) / static_cast<double>(sharing);
  if (run.polls) return 0;
  work.busy += length;
  const long double effort = static_cast<long double>(run.duration) / whole * length * run.load;
  kernel.effort += effort;
  kernel.spoiled += effort * work.contention * pressure_on(work, run, time_);
  const double joules = static_cast<double>(kernel.profile.watts * effort / kSecond) /
                        static_cast<double>(kernel.profile.watts_shared ? sharing : 1);
  kernel.joules += joules;
  return joules;
}

// No run begins or ends before `until`.
void Engine::step(Nanos until) {
  const size_t sharing = running_count();
  double joules = history_.back().joules;
  for (const auto& work : works_) {
    if (running(*work)) joules += carry_on(*work, until, sharing);
  }
  for (const auto& work : works_) {
    if (running(*work) && work->runs.front().span.end <= until) work->runs.pop_front();
  }
  if (sharing > 0) {
    busy_ += until - time_;
    last_use_ = until;
  } else {
    idle(until);
  }
  time_ = until;
  history_.push_back({time_, joules, seconds(busy_)});
}

void Engine::idle(Nanos until) {
  const Nanos gfxoff = idling_ == Idling::kUntilGfxoff ? last_use_ + kGfxoffDelay : until;
  if (time_ <= gfxoff && gfxoff < until) ++sleeps_;
  const Nanos awake = std::clamp(gfxoff, time_, until) - time_;
  idle_cycles_ += idling_ == Idling::kAtFullSpeed ? awake : awake / kIdleSlowdown;
}

double Engine::clock_ratio() const {
  if (idling_ == Idling::kAtFullSpeed || running_count() > 0) return 1;
  return idling_ == Idling::kUntilGfxoff && time_ > last_use_ + kGfxoffDelay ? 0 : 1.0 / kIdleSlowdown;
}

wire::Span Engine::submit(const std::shared_ptr<Work>& work, Work::Run run) {
  if (std::ranges::find(works_, work) == works_.end()) works_.push_back(work);
  const Nanos begin = work->runs.empty() ? time_ : work->runs.back().span.end;
  const double delay = static_cast<double>(run.duration) * work->contention * pressure_on(*work, run, begin);
  run.span = {begin, begin + run.duration + static_cast<Nanos>(delay)};
  return work->runs.emplace_back(run).span;
}

void Engine::cancel(Work& work) {
  work.runs.clear();
  std::erase_if(works_, [&](const auto& other) { return other.get() == &work; });
}

Engine::Totals Engine::totals_at(Nanos time) const {
  const auto after = std::ranges::lower_bound(history_, time, {}, &Totals::time);
  if (after == history_.begin()) return history_.front();
  if (after == history_.end()) return history_.back();
  const Totals& before = *(after - 1);
  const double part = seconds(time - before.time) / seconds(after->time - before.time);
  return {time, before.joules + part * (after->joules - before.joules),
          before.busy_seconds + part * (after->busy_seconds - before.busy_seconds)};
}

size_t Engine::running_count() const {
  return std::ranges::count_if(works_, [&](const auto& work) { return running(*work); });
}

}  // namespace emu
