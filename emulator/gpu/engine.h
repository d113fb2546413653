#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "emulator/gpu/events.h"
#include "emulator/wire/messages.h"

// The work on one device. Nothing runs in the background: counts and joules are functions of time.
namespace emu {

// What a second of some work does.
struct Profile {
  double waves_per_second = 2e6;
  std::map<EventId, double> rates;  // stated; the rest follow from the waves
  double watts = 0;
  bool watts_shared = true;  // overlapping work divides them, so that the board stays under its cap
};

// The work of one queue.
struct Work {
  struct Run {
    wire::Span span;
    uint64_t waves;
  };

  uint64_t count(const EventModel& model) const;
  double joules() const;

  Profile profile;
  bool counts_real_waves = false;  // sq_waves comes from the dispatches, not from a rate
  bool perfcount_enabled = true;
  std::deque<Run> runs;
  Nanos busy = 0;
  double shared_seconds = 0;  // busy time, divided where it overlaps
  uint64_t finished_waves = 0;
  uint64_t running_waves = 0;
  uint64_t dispatches = 0;
};

// Counts one event from the time at which it was given to the engine.
struct Meter {
  explicit Meter(EventModel event_model) : model(std::move(event_model)) {}

  EventModel model;
  uint64_t total = 0;
  bool stuck = false;
};

class Engine {
 public:
  explicit Engine(Nanos time) : born_(time), time_(time) { history_.push_back({time, 0, 0}); }

  // Moves to `time`, adding what happened since the last call to each meter that is watched.
  void advance(Nanos time);
  void watch(std::vector<Meter*> meters) { meters_ = std::move(meters); }

  // Runs after the work's earlier dispatches.
  wire::Span submit(const std::shared_ptr<Work>& work, Nanos duration, uint64_t waves);
  void cancel(Work& work);

  struct Totals {
    Nanos time;
    double joules;  // above idle
    double busy_seconds;
  };
  Totals totals() const { return history_.back(); }
  // Reaches back two seconds.
  Totals totals_at(Nanos time) const;
  bool running(const Work& work) const { return !work.runs.empty() && work.runs.front().span.begin <= time_; }
  size_t running_count() const;

 private:
  void step(Nanos until);
  uint64_t reading(const Meter& meter) const;

  Nanos born_;
  Nanos time_;
  Nanos busy_ = 0;
  std::vector<std::shared_ptr<Work>> works_;  // those with runs left
  std::vector<Meter*> meters_;
  std::deque<Totals> history_;
};

}  // namespace emu
