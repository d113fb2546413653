#pragma once

#include <optional>

#include "collector/sources/presence/stay.h"
#include "collector/sources/probes/bpf/records.h"
#include "collector/sources/rings/ring_reader.h"

namespace wavemeter::activity {

// One read of a queue.
struct QueueRead {
  TimePoint time;
  IndexPair indices{};
  QueueState state = QueueState::kDrained;
  bool late = false;
  PacketVerdict packets = PacketVerdict::kOk;
  std::span<const KernelWaves> passed;
};

// Turns successive reads of one queue into work, waits, launches and doubt. No I/O.
class QueueProgress {
 public:
  // A new queue starts with both indices at zero. One that was found by a search starts at its first read.
  static QueueProgress created_at(TimePoint time) { return {time, IndexPair{}}; }
  static QueueProgress found_at(TimePoint time) { return {time, std::nullopt}; }

  // True if the queue began or ended work since the last read.
  bool observe(const QueueRead& read, Stay& stay);
  void observe_failure(TimePoint time, Stay& stay) const;
  // The queue went away, at `time` or before, with no last read.
  void observe_end(TimePoint time, bool late, Stay& stay) const;

  TimePoint last_read() const { return time_; }
  // Packets a second, between the last two reads.
  double packet_rate() const { return packet_rate_; }

 private:
  QueueProgress(TimePoint time, std::optional<IndexPair> indices) : time_(time), indices_(indices) {}

  TimePoint time_;  // of the last good read
  std::optional<IndexPair> indices_;
  QueueState state_ = QueueState::kDrained;
  double packet_rate_ = 0;
};

}  // namespace wavemeter::activity
