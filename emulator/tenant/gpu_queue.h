#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/wire/messages.h"

namespace emu {

// A tenant's use of ROCr, on the one GPU that it may open. Failures throw.
class GpuQueue {
 public:
  static constexpr uint32_t kSlots = 16384;  // as HIP's rings have

  GpuQueue(const wire::TenantPlan& plan, const std::vector<wire::KernelPlan>& kernels);

  void create();
  uint64_t free_slots() const;
  // Returns the waves of the packet, which are fewer than asked for where no grid has that many.
  uint64_t add(const wire::Effort& effort, uint64_t waves, bool signals);
  void ring() const;
  // Waits a while for the dispatch that signals.
  bool finished() const;
  void close();

 private:
  struct HostMemory;

  void load(const std::vector<wire::KernelPlan>& kernels, uint32_t elf_machine);

  hsa_agent_t gpu_{};
  uint32_t wave_size_ = 0;
  HostMemory* memory_ = nullptr;
  std::string code_object_;
  std::vector<uint64_t> descriptors_;  // by kernel
  hsa_queue_t* queue_ = nullptr;
  hsa_signal_t done_{};
  uint64_t written_ = 0;
};

}  // namespace emu
