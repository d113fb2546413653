#pragma once

#include <memory>
#include <optional>

#include "collector/sampler/counter_queue.h"
#include "collector/sampler/profiler_lock.h"
#include "collector/sampler/protocol/messages.h"
#include "collector/sources/devices/render_node.h"

namespace wavemeter::sampler {

// Carries out the daemon's requests for one device, and answers each.
class Session {
 public:
  explicit Session(ProfilerLock& lock) : lock_(lock) {}

  void serve(const protocol::Request& request);
  // Sends STOP if the counters are ours, and gives up all that can be given up without exiting.
  Result<> close();

 private:
  Result<> open(const protocol::Request& request, protocol::Reply& reply);
  Result<> start(const protocol::Request& request, protocol::Reply& reply);
  Result<> read(const protocol::Request& request, protocol::Reply& reply);
  Result<> count(const protocol::Request& request, protocol::Reply& reply);
  bool is_clock_gated() const;

  ProfilerLock& lock_;
  DeviceId device_ = protocol::kNoDevice;
  std::optional<std::string> level_file_;  // where only the performance level can free the perfmon clock
  bool was_clock_gated_ = false;
  std::optional<devices::StablePowerState> power_state_;
  std::unique_ptr<CounterQueue> queue_;
  std::vector<std::byte> results_;
};

}  // namespace wavemeter::sampler
