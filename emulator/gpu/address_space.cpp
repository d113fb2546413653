#include "emulator/gpu/address_space.h"

#include <linux/kfd_ioctl.h>

#include "emulator/gpu/violation.h"

namespace emu {

uint64_t AddressSpace::add(Allocation allocation) {
  const uint64_t handle = uint64_t{allocation.gpu_id} << 32 | ++serial_;
  handle_at_[allocation.address] = handle;
  by_handle_[handle] = std::move(allocation);
  return handle;
}

void AddressSpace::remove(uint64_t handle) {
  const auto place = handle_at_.find(by_handle_.at(handle).address);
  if (place != handle_at_.end() && place->second == handle) handle_at_.erase(place);
  by_handle_.erase(handle);
}

Allocation* AddressSpace::by_handle(uint64_t handle) {
  const auto found = by_handle_.find(handle);
  return found == by_handle_.end() ? nullptr : &found->second;
}

const Allocation* AddressSpace::at(uint64_t address) const {
  auto after = handle_at_.upper_bound(address);
  if (after == handle_at_.begin()) return nullptr;
  const Allocation& allocation = by_handle_.at((--after)->second);
  return address - allocation.address < allocation.size ? &allocation : nullptr;
}

void AddressSpace::check(uint32_t gpu_id, uint64_t address, uint64_t size, Access access, std::string_view what) const {
  const Allocation* allocation = at(address);
  if (allocation == nullptr || !allocation->mapped_on.contains(gpu_id) ||
      size > allocation->address + allocation->size - address) {
    reject<MemoryViolation>("{} at {:#x} ({} bytes) is not mapped on this GPU", what, address, size);
  }
  if (access == Access::kExecute && (allocation->flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE) == 0) {
    reject<MemoryViolation>("{} at {:#x} is not executable", what, address);
  }
  if (access == Access::kWrite && (allocation->flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE) == 0) {
    reject<MemoryViolation>("{} at {:#x} is not writable", what, address);
  }
}

}  // namespace emu
