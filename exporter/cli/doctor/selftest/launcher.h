#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "collector/sampler/rocr/host_buffer.h"
#include "collector/sampler/rocr/queue.h"

namespace wavemeter::selftest {

// Times count from the doorbell.
struct Launch {
  uint64_t waves = 0;
  Duration length{};
  std::optional<Duration> read_index_moved;
};

// Runs spin.cl on one GPU. Its code stays loaded until the process ends.
class Launcher {
 public:
  static Result<Launcher> create(hsa_agent_t gpu, std::span<const unsigned char> code_object,
                                 std::function<void(const Error&)> on_error);

  // Rounds `waves` up to whole workgroups. After a failure the kernel may still run, so the process must end.
  Result<Launch> launch(uint64_t waves);

 private:
  Launcher() = default;

  uint64_t kernel_object_ = 0;
  uint32_t wave_size_ = 0;
  rocr::HostBuffer arguments_;
  rocr::HostBuffer scratch_;
  std::unique_ptr<rocr::Queue> queue_;
};

}  // namespace wavemeter::selftest
