#pragma once

#include <map>
#include <optional>

#include "collector/counters/problem.h"
#include "collector/counters/window_queue.h"

namespace wavemeter::counters {

// One device's talk with the sampler, from open to close. Turns its reads into windows. No I/O.
class Reader {
 public:
  explicit Reader(TimePoint now) : windows_(now) {}

  bool is_open() const { return open_; }
  bool is_counting() const { return counting_; }
  bool is_waiting() const { return asked_.has_value(); }
  bool is_overdue(TimePoint now) const { return asked_ && now > deadline_; }
  bool was_asked_to_open() const { return asked_ == protocol::Command::kOpen; }
  // How long a window may be now.
  Duration window(Duration wanted) const;

  // Each of these needs the last request to have been answered.
  protocol::Request open(TimePoint now) { return ask(protocol::Command::kOpen, now); }
  protocol::Request start(std::shared_ptr<const Plan> plan, TimePoint now);
  // Moves on to the next pass, if there is one, once this one has had `turn`.
  protocol::Request read(Duration turn, TimePoint now);
  protocol::Request close(TimePoint now);

  // After a problem, the device is to be closed and left alone for a while.
  std::optional<Problem> accept(const protocol::Reply& reply, std::span<const std::byte> results);
  // The sampler no longer has the device.
  void lose(TimePoint now);

  WindowQueue& windows() { return windows_; }
  const WindowQueue& windows() const { return windows_; }
  uint64_t kept_windows() const { return kept_; }
  const std::map<std::string_view, uint64_t>& dropped_windows() const { return dropped_; }
  std::optional<TimePoint> last_read() const { return last_read_; }

 private:
  protocol::Request ask(protocol::Command command, TimePoint now);
  protocol::Request with_events(protocol::Request request, size_t pass) const;
  void begin_pass(size_t pass, TimePoint started);
  std::optional<Problem> accept_read(const protocol::Reply& reply, std::span<const std::byte> results);
  bool keep_window(const protocol::Reply& reply, std::span<const std::byte> results, PendingWindow& window);

  WindowQueue windows_;
  std::optional<protocol::Command> asked_;
  TimePoint deadline_;
  bool open_ = false;
  bool counting_ = false;

  std::shared_ptr<const Plan> plan_;
  size_t pass_ = 0;
  TimePoint pass_began_;
  std::vector<std::byte> last_results_;
  TimePoint last_sample_;

  uint32_t recent_resets_ = 0;
  uint32_t good_in_a_row_ = 0;
  uint64_t kept_ = 0;
  std::map<std::string_view, uint64_t> dropped_;
  std::optional<TimePoint> last_read_;
};

}  // namespace wavemeter::counters
