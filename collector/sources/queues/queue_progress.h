#pragma once

#include <optional>

#include "collector/sources/presence/stay.h"
#include "collector/sources/probes/bpf/records.h"

namespace wavemeter::activity {

// Turns successive reads of one queue's indices into work, packets and doubt. No I/O.
class QueueProgress {
 public:
  // A new queue starts with both indices at zero. One that was taken back after a restart starts at its first read.
  static QueueProgress created_at(TimePoint time) { return {time, IndexPair{}}; }
  static QueueProgress found_at(TimePoint time) { return {time, std::nullopt}; }

  // True if the queue began or ended work since the last read.
  bool observe(TimePoint time, IndexPair indices, bool late, Stay& stay);
  void observe_failure(TimePoint time, Stay& stay) const;
  // The queue went away, at `time` or before, with no last read.
  void observe_end(TimePoint time, bool late, Stay& stay) const;

 private:
  QueueProgress(TimePoint time, std::optional<IndexPair> indices) : time_(time), indices_(indices) {}

  TimePoint time_;  // of the last good read
  std::optional<IndexPair> indices_;
};

}  // namespace wavemeter::activity
