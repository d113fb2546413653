#include "emulator/gpu/engine.h"

#include <algorithm>

namespace emu {
namespace {

constexpr Nanos kHistory = 2 * kSecond;
constexpr Nanos kIdleSlowdown = 6;  // to a few hundred MHz
constexpr Nanos kGfxoffDelay = 20 * kMillisecond;

// Exact for whole rates, so that a tenant's total is count x busy x rate and not one less.
uint64_t scaled(double rate, Nanos time) {
  return static_cast<uint64_t>(static_cast<long double>(rate) * time / kSecond + 1e-6L);
}

}  // namespace

uint64_t Work::count(const EventModel& model) const {
  if (const auto stated = profile.rates.find(model.event); stated != profile.rates.end()) {
    return scaled(stated->second, busy);
  }
  const double rate = model.rate(profile.waves_per_second);
  if (model.basis == Basis::kBusyCycles) return static_cast<uint64_t>(rate * shared_seconds);
  if (model.basis != Basis::kWaves) return 0;
  return counts_real_waves && model.name == "sq_waves" ? finished_waves + running_waves : scaled(rate, busy);
}

double Work::joules() const { return profile.watts * (profile.watts_shared ? shared_seconds : seconds(busy)); }

// Only differences of it mean anything, and only while the set of works stays the same.
uint64_t Engine::reading(const Meter& meter) const {
  const EventModel& model = meter.model;
  if (meter.mode == Meter::Mode::kStuck) return 0;
  if (meter.mode == Meter::Mode::kRunningFree) return scaled(model.free_running_rate(), busy_ + idle_cycles_);
  if (model.basis == Basis::kClock) return scaled(model.rate(0), busy_ + idle_cycles_);
  if (model.basis == Basis::kIdleCycles) return scaled(model.rate(0), idle_cycles_);
  const bool sees_every_queue = model.event.block != kSq || meter.mode == Meter::Mode::kPerfect;
  uint64_t sum = 0;
  for (const auto& work : works_) {
    if (sees_every_queue || work->perfcount_enabled) sum += work->count(model);
  }
  return sum;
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
    const uint64_t added = reading(*meter) - meter->before;
    const bool slowed = speed_ < 1 && meter->model.basis != Basis::kWaves;
    meter->total += slowed ? static_cast<uint64_t>(static_cast<double>(added) * speed_) : added;
  }
  std::erase_if(works_, [](const auto& work) { return work->runs.empty(); });
  while (history_.size() > 2 && history_[1].time < time_ - kHistory) history_.pop_front();
}

// No run begins or ends before `until`.
void Engine::step(Nanos until) {
  const Nanos length = until - time_;
  const size_t sharing = running_count();
  double joules = history_.back().joules;
  for (const auto& work : works_) {
    if (!running(*work)) continue;
    joules -= work->joules();
    work->busy += length;
    work->shared_seconds += seconds(length) / static_cast<double>(sharing);
    joules += work->joules();
    const auto [span, waves] = work->runs.front();
    work->running_waves =
        static_cast<uint64_t>(static_cast<long double>(waves) * (until - span.begin) / (span.end - span.begin));
    if (until < span.end) continue;
    work->finished_waves += waves;
    work->running_waves = 0;
    work->runs.pop_front();
  }
  if (sharing > 0) {
    busy_ += length;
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

wire::Span Engine::submit(const std::shared_ptr<Work>& work, Nanos duration, uint64_t waves) {
  if (std::ranges::find(works_, work) == works_.end()) works_.push_back(work);
  const Nanos begin = work->runs.empty() ? time_ : work->runs.back().span.end;
  work->runs.push_back({{begin, begin + duration}, waves});
  ++work->dispatches;
  return work->runs.back().span;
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
