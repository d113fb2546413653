#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "base/time.h"
#include "collector/sources/rings/tenant_memory.h"

namespace wavemeter::activity {

// The name of the kernel with that descriptor, from the loaded code object around it. Empty where the object is too
// large to search, or not what it should be.
std::string kernel_name(TenantMemory& memory, uint64_t descriptor);

// What one process's kernel descriptors say, each read once in a while.
class KernelFacts {
 public:
  // Empty where the descriptor cannot be read.
  std::optional<bool> is_wave32(TenantMemory& memory, uint64_t kernel);
  // Whether it is the kernel with which HIP waits for a value.
  bool is_poller(TenantMemory& memory, uint64_t kernel);
  // An address can pass to another kernel.
  void expire(TimePoint now);

 private:
  std::unordered_map<uint64_t, bool> wave32_;
  std::unordered_map<uint64_t, bool> pollers_;
  TimePoint cleared_;
};

}  // namespace wavemeter::activity
