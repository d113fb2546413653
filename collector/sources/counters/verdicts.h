#pragma once

#include <map>
#include <string>

#include "collector/model/activity.h"
#include "collector/sources/counters/snapshot.h"
#include "collector/sources/counters/window_queue.h"

namespace wavemeter::counters {

// What ROCm queues showed in a window. Pending work may only be waiting in a barrier.
enum class QueueLoad { kNone, kPending, kSubmitted };

QueueLoad queue_load_of(const WindowActivity& activity);

// Whether nobody had work, as far as `activity` knows of everyone.
bool is_idle(const WindowActivity& activity);

// Which of one device's events are to be believed. That outlives samplers and reloads.
class Verdicts {
 public:
  // The event may be blind to other processes, so it has no series until it moves.
  void await_proof(const pm4::Event& event) { entry_of(event).needs_proof = true; }

  // Judges the window's counts, and returns those that can be believed. The result points into `window` and this
  // object.
  CounterWindow add(const PendingWindow& window, QueueLoad queues, bool has_older_queues);

  EventTotals of(const pm4::Event& event) const;
  bool is_stuck(const pm4::Event& event) const;
  // Until then, that the shaders' counters stand still proves nothing.
  bool has_seen_load() const;

 private:
  struct Entry {
    EventTotals totals;
    bool needs_proof = false;
    bool has_moved = false;
    // Under load, since it last moved.
    uint32_t still_windows = 0;
    Duration still_time{};
  };

  struct Reading {
    Entry* entry;
    const EventCounts* counts;
    bool moved;
  };

  Entry& entry_of(const pm4::Event& event);
  void collect_readings(const PendingWindow& window, bool has_older_queues);
  std::optional<bool> moved(std::initializer_list<std::string_view> events) const;
  static void judge(const Reading& reading, bool loaded, Duration counted);
  bool is_block_stuck(const std::string& block) const;

  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<Reading> readings_;
  std::vector<const EventCounts*> believed_;
};

}  // namespace wavemeter::counters
