#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/sources/rings/tenant_memory.h"

namespace wavemeter::activity {

inline constexpr uint64_t kPageBytes = 4096;

struct Mapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  bool is_writable = false;
  std::string path;

  uint64_t size() const { return end - begin; }
  bool is_anonymous() const { return path.empty() || path.starts_with("[anon") || path.starts_with("/dev/zero"); }
  bool is_of_a_gpu() const { return path.starts_with("/dev/dri/"); }
};

// In the order of their addresses. None where they cannot be read, or are too many.
std::vector<Mapping> mappings_of(TenantMemory& memory);

}  // namespace wavemeter::activity
