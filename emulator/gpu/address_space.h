#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

namespace emu {

struct Allocation {
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t gpu_id = 0;
  uint32_t flags = 0;  // KFD_IOC_ALLOC_MEM_FLAGS_*
  bool scratch = false;
  std::set<uint32_t> mapped_on;
};

enum class Access { kRead, kWrite, kExecute };

// The GPU memory of one process.
class AddressSpace {
 public:
  uint64_t add(Allocation allocation);  // returns its handle
  void remove(uint64_t handle);
  Allocation* by_handle(uint64_t handle);
  const Allocation* at(uint64_t address) const;

  // Throws a MemoryViolation unless that GPU may use the whole range in that way.
  void check(uint32_t gpu_id, uint64_t address, uint64_t size, Access access, std::string_view what) const;

  const std::map<uint64_t, Allocation>& allocations() const { return by_handle_; }

 private:
  std::map<uint64_t, Allocation> by_handle_;
  std::map<uint64_t, uint64_t> handle_at_;
  uint32_t serial_ = 0;
};

}  // namespace emu
