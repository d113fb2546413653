#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "base/time.h"
#include "collector/sampler/rocr/api.h"

namespace wavemeter::rocr {

using Packet = std::array<uint32_t, 16>;

// An AQL queue at normal priority, with no scratch memory. For one thread at a time.
class Queue {
 public:
  // `on_error` runs on ROCr's thread when the GPU refuses a packet. Without it ROCr would abort.
  static Result<std::unique_ptr<Queue>> create(hsa_agent_t gpu, std::function<void(const Error&)> on_error);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Queues a packet whose header is still zero, with the barrier bit and system-wide fences. At most 63 before run().
  void add(hsa_packet_type_t type, const Packet& packet);

  // Ends the packets with a barrier, rings the doorbell and waits for that barrier. After false, the GPU may yet run
  // them: neither this queue nor any memory that they name may be used or freed.
  // It first sleeps for `leisure`: ROCr spins for 200 us on a signal that has not fired, and a read takes longer.
  bool run(Duration leisure, Duration patience);

  // The halves of run(), with a last packet of the caller's in place of the barrier.
  void start(hsa_packet_type_t type, Packet last);
  bool wait(Duration patience);

  // Whether the read index has passed every packet, which need not mean that they have ended.
  bool looks_empty() const;

 private:
  Queue() = default;

  std::function<void(const Error&)> on_error_;
  hsa_queue_t* queue_ = nullptr;
  hsa_signal_t done_{};
  uint64_t last_index_ = 0;
};

}  // namespace wavemeter::rocr
