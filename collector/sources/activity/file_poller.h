#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "collector/sources/drm/client_poller.h"
#include "collector/sources/presence/context.h"

namespace wavemeter::activity {

// Reads the files that can wait on the driver's locks: memory, CU occupancy and fdinfo. It has a thread of its own, so
// that a GPU in trouble does not hold up the reads of queues.
class FilePoller {
 public:
  explicit FilePoller(std::shared_ptr<Context> context) : context_(std::move(context)), clients_(*context_) {}

  // Returns the pause until the next step.
  Duration step();

  // These are for other threads.
  void use_fdinfo_for_jobs(bool use) { use_fdinfo_ = use; }
  void expect_newcomers() { newcomers_ = true; }
  bool holds_up_windows() const { return has_clients_; }

 private:
  void read_memory();
  Duration read_occupancy(TimePoint now);

  std::shared_ptr<Context> context_;
  ClientPoller clients_;
  std::atomic<bool> use_fdinfo_ = false;
  std::atomic<bool> newcomers_ = false;
  std::atomic<bool> has_clients_ = false;
  TimePoint next_full_step_;
  TimePoint last_occupancy_;

  // Scratch.
  std::vector<StayPtr> stays_;
  std::vector<StayPtr> owners_;
  std::vector<DeviceId> contested_;
};

}  // namespace wavemeter::activity
