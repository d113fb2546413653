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

// What a second of one kernel does, at a load of 1.
struct Profile {
  double waves_per_second = 2e6;
  std::map<EventId, double> rates;  // stated; the rest follow from the waves
  double watts = 0;
  bool watts_shared = true;   // overlapping work divides them, so that the board stays under its cap
  double spoilable_hits = 0;  // that become misses under the most pressure
};

// The work of one queue.
struct Work {
  struct Kernel {
    Profile profile;
    long double effort = 0;   // the nanoseconds that it would have taken alone and at a load of 1
    long double spoiled = 0;  // the same, weighted by the neighbours' pressure
    double shared_seconds = 0;
    double joules = 0;
    uint64_t waves = 0;
    uint64_t dispatches = 0;

    uint64_t count(const EventModel& model) const;
  };
  struct Run {
    Nanos duration = 0;
    uint64_t waves = 0;
    size_t kernel = 0;
    double load = 1;
    bool polls = false;  // it keeps the GPU busy and does nothing
    // The engine fills in these.
    wire::Span span{};
    uint64_t waves_launched = 0;
  };

  uint64_t count(const EventModel& model) const;
  double joules() const;
  double traffic_of(const Run& run) const;

  std::vector<Kernel> kernels;
  double contention = 0;  // how much the most pressure slows it, and how many of its spoilable hits then miss
  size_t pattern = 0;     // of its counts over the units
  bool perfcount_enabled = true;
  std::deque<Run> runs;
  Nanos busy = 0;
  uint64_t dispatches = 0;
};

// Counts one event from the time at which it was given to the engine.
struct Meter {
  enum class Mode {
    kPerfect,  // no hardware: it also sees the queues that may not be counted
    kCounting,
    kStuck,
    kRunningFree,  // it follows the clock, whatever the work
  };

  Meter(EventModel event_model, Mode first_mode) : model(std::move(event_model)), mode(first_mode) {}

  EventModel model;
  Mode mode;
  Tally total{};
  Tally before{};  // the engine's
};

// What the shader clock does while there is no work.
enum class Idling { kAtFullSpeed, kSlowly, kUntilGfxoff };

class Engine {
 public:
  explicit Engine(Nanos time) : time_(time), last_use_(time) { history_.push_back({time, 0, 0}); }

  // Moves to `time`, adding what happened since the last call to each meter that is watched.
  void advance(Nanos time);
  void watch(std::vector<Meter*> meters) { meters_ = std::move(meters); }

  // Runs after the work's earlier dispatches.
  wire::Span submit(const std::shared_ptr<Work>& work, Work::Run run);
  void cancel(Work& work);

  void set_idling(Idling idling) { idling_ = idling; }
  // Slows the clock, and with it what is counted in cycles. Work takes as long as before.
  void set_speed(double ratio) { speed_ = ratio; }
  double speed() const { return speed_; }
  // As a packet does.
  void wake() { last_use_ = time_; }
  // How often GFXOFF has been entered.
  uint64_t sleeps() const { return sleeps_; }
  // As a part of the board's clock.
  double clock_ratio() const;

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
  void idle(Nanos until);
  double carry_on(Work& work, Nanos until, size_t sharing) const;
  double pressure_on(const Work& work, const Work::Run& run, Nanos time) const;
  Tally reading(const Meter& meter) const;

  Nanos time_;
  Nanos last_use_;
  Nanos busy_ = 0;
  Nanos idle_cycles_ = 0;  // as the time that they would take at full speed
  Idling idling_ = Idling::kSlowly;
  double speed_ = 1;
  uint64_t sleeps_ = 0;
  std::vector<std::shared_ptr<Work>> works_;  // those with runs left
  std::vector<Meter*> meters_;
  std::deque<Totals> history_;
};

}  // namespace emu
