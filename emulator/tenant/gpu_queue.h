#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdint>

#include "emulator/wire/clock.h"

namespace emu {

// A tenant's use of ROCr, on the one GPU that it may open. Failures throw.
class GpuQueue {
 public:
  // A dispatch lasts either `packet` or, at the end of a burst, `remainder`.
  GpuQueue(uint64_t vram_bytes, Nanos packet, Nanos remainder);

  void create();
  uint64_t free_slots() const;
  void add(bool remainder, bool signals);
  void ring() const;
  // Waits a while for the dispatch that signals.
  bool finished() const;
  void close();

 private:
  struct HostMemory;

  hsa_agent_t gpu_{};
  HostMemory* memory_ = nullptr;
  hsa_queue_t* queue_ = nullptr;
  hsa_signal_t done_{};
  uint64_t written_ = 0;
};

}  // namespace emu
