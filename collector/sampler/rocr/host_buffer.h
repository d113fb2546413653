#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "collector/sampler/rocr/api.h"

namespace wavemeter::rocr {

// Zeroed host memory that one GPU can read, write and execute, at the same address as the CPU.
class HostBuffer {
 public:
  enum class Use : uint8_t {
    kCommands,
    kResults,  // uncached where the GPU allows it; also right for kernel arguments
  };

  HostBuffer() = default;
  static Result<HostBuffer> allocate(hsa_agent_t gpu, Use use, size_t bytes);

  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }
  uint64_t address() const { return reinterpret_cast<uint64_t>(memory_.get()); }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Free> memory_;
  size_t size_ = 0;
};

}  // namespace wavemeter::rocr
