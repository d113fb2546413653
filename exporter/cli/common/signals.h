#pragma once

#include <signal.h>

#include <optional>

#include "base/fd.h"
#include "base/time.h"

namespace wavemeter::cli {

// Turns the signals that a command cares about into events, so that it can give the counters back before it ends.
// Make it before any thread, since threads inherit the mask. The signals stay blocked for good.
class Signals {
 public:
  struct Event {
    int signal = 0;              // 0: the deadline passed, or `fd` can be read
    bool from_terminal = false;  // then the whole process group got it
    bool readable = false;

    bool asks_to_stop() const { return signal != 0 && signal != SIGCHLD && signal != SIGWINCH; }
  };

  Signals();

  Event wait(TimePoint deadline, int fd = -1);
  // False, at once, if a signal has asked to stop.
  bool sleep(Duration length);
  // The first signal that asked to stop.
  std::optional<int> stopped_by() const { return stopped_by_; }
  // For children.
  const sigset_t& original_mask() const { return original_mask_; }

 private:
  sigset_t original_mask_{};
  UniqueFd fd_;
  std::optional<int> stopped_by_;
};

}  // namespace wavemeter::cli
