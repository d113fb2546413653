#pragma once

#include <linux/kfd_ioctl.h>

#include <deque>
#include <optional>
#include <vector>

#include "emulator/preload/aql.h"
#include "emulator/preload/known_kernels.h"

namespace emu::preload {

// The firmware's side of one AQL queue. The node runs the work; this moves the read index and the signals.
class Queue {
 public:
  Queue(const kfd_ioctl_create_queue_args& args, uint64_t doorbell);

  // Does all that is due, and returns when more will be, short of another doorbell.
  Nanos step();
  void suspend(bool suspended) { suspended_ = suspended; }
  bool has_dispatched() const { return has_dispatched_; }

 private:
  struct Launched {
    uint64_t index;
    uint64_t signal;
    wire::Span span;
    std::optional<Transfer> transfer;
    std::optional<Poll> poll;
  };

  uint64_t slot(uint64_t index) const { return ring_ + index % slots_ * Packet::kBytes; }
  Nanos retire();
  void spin_on(Launched& poller);
  bool fetch();
  void launch_dispatches();
  bool run_commands(const Packet& packet);
  void reject(std::string_view defect, wire::Outcome outcome, uint64_t address);
  void release(uint64_t index);
  void stop(int32_t outcome, uint64_t address);

  uint32_t id_;
  uint32_t gpu_id_;
  uint64_t ring_;
  uint64_t slots_;
  uint64_t read_index_address_;
  uint64_t save_area_;
  uint64_t doorbell_;
  bool release_at_launch_;
  bool states_durations_;
  uint64_t rung_ = 0;  // each of these three is one past the last such packet
  uint64_t fetched_ = 0;
  uint64_t released_ = 0;
  std::deque<Launched> launched_;
  Nanos commands_end_ = 0;                // of the last command buffer
  std::optional<uint64_t> next_in_line_;  // the packet that was already waiting behind it
  bool suspended_ = false;
  bool stopped_ = false;
  bool has_dispatched_ = false;
};

}  // namespace emu::preload
