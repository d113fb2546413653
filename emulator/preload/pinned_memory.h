#pragma once

#include <cstdint>
#include <map>
#include <mutex>

namespace emu::preload {

// Host memory that the GPU sees at another address than the CPU does, as where ROCr pins it without SVM.
class PinnedMemory {
 public:
  struct Range {
    uint64_t gpu_address;
    uint64_t host_address;
    uint64_t size;
  };

  void add(uint64_t handle, Range range) {
    const std::scoped_lock lock(mutex_);
    ranges_[handle] = range;
  }

  void remove(uint64_t handle) {
    const std::scoped_lock lock(mutex_);
    ranges_.erase(handle);
  }

  uint64_t host_address(uint64_t gpu_address) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [handle, range] : ranges_) {
      if (const uint64_t offset = gpu_address - range.gpu_address; offset < range.size)
        return range.host_address + offset;
    }
    return gpu_address;
  }

  void abandon() {}

 private:
  std::mutex mutex_;
  std::map<uint64_t, Range> ranges_;  // by handle
};

}  // namespace emu::preload
