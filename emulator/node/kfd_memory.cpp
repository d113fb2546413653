#include <linux/kfd_ioctl.h>

#include "emulator/node/driver.h"
#include "emulator/node/sysfs.h"

namespace emu {
namespace {

constexpr uint64_t kScratchBytesPerXcc = uint64_t{4} << 30;
constexpr int kScratchAddressShift = 16;

void account(Node& node, Process& process, const Allocation& allocation, int sign) {
  Binding& binding = process.bindings.at(allocation.gpu_id);
  const int64_t bytes = sign * static_cast<int64_t>(allocation.size);
  if ((allocation.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0) process.allocated[kUserptr].add(bytes);
  if ((allocation.flags & KFD_IOC_ALLOC_MEM_FLAGS_GTT) != 0) {
    process.allocated[kGtt].add(bytes);
    binding.device->card.gtt_used += bytes;
  }
  if ((allocation.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0) {
    // An APU serves the request from GTT, and KFD's figure for the process still counts it as VRAM.
    const bool apu = binding.device->board().apu;
    process.allocated[apu ? kGtt : kVram].add(bytes);
    (apu ? binding.device->card.gtt_used : binding.device->vram_used) += bytes;
    binding.vram += bytes;
    if (allocation.scratch) process.scratch.add(bytes);
    publish_vram_use(node, process, binding);
  }
  publish_memory_use(node, binding.device->card);
}

uint64_t free_vram(const Device& device) {
  const uint64_t used = device.board().apu ? device.card.gtt_used : device.vram_used;
  return device.vram_bytes() - std::min(used, device.vram_bytes());
}

int allocate(Node& node, Process& process, kfd_ioctl_alloc_memory_of_gpu_args& args) {
  const auto bound = process.bindings.find(args.gpu_id);
  if (bound == process.bindings.end() || args.size == 0) return EINVAL;
  const Binding& binding = bound->second;
  if ((args.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0 && args.size > free_vram(*binding.device)) return ENOMEM;
  const Allocation allocation{
      .address = args.va_addr,
      .size = args.size,
      .gpu_id = args.gpu_id,
      .flags = args.flags,
      .scratch = args.va_addr - binding.scratch_base < kScratchBytesPerXcc * binding.device->xccs};
  account(node, process, allocation, 1);
  args.handle = process.memory.add(allocation);
  args.mmap_offset = (args.handle & UINT32_MAX) << 12;
  return 0;
}

int release(Node& node, Process& process, uint64_t handle) {
  const Allocation* allocation = process.memory.by_handle(handle);
  if (allocation == nullptr) return EINVAL;
  account(node, process, *allocation, -1);
  process.memory.remove(handle);
  return 0;
}

int change_mapping(Call& call, kfd_ioctl_map_memory_to_gpu_args& args, bool mapped) {
  Allocation* allocation = call.process.memory.by_handle(args.handle);
  if (allocation == nullptr) return ENOMEM;
  for (const uint32_t gpu_id : wire::array_of<uint32_t>(std::exchange(call.array, {}))) {
    if (!call.process.bindings.contains(gpu_id)) return EINVAL;
    if (mapped) {
      allocation->mapped_on.insert(gpu_id);
    } else {
      allocation->mapped_on.erase(gpu_id);
    }
  }
  args.n_success = args.n_devices;
  return 0;
}

int set_scratch(Process& process, const kfd_ioctl_set_scratch_backing_va_args& args) {
  if (!process.bindings.contains(args.gpu_id)) return EINVAL;
  process.bindings.at(args.gpu_id).scratch_base = args.va_addr << kScratchAddressShift;
  return 0;
}

int get_available(const Process& process, kfd_ioctl_get_available_memory_args& args) {
  if (!process.bindings.contains(args.gpu_id)) return EINVAL;
  args.available = free_vram(*process.bindings.at(args.gpu_id).device);
  return 0;
}

}  // namespace

int memory_ioctl(Call& call) {
  Process& process = call.process;
  switch (const uint32_t number = _IOC_NR(call.ioctl.command)) {
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
      return call.with<kfd_ioctl_alloc_memory_of_gpu_args>(
          [&](auto& args) { return allocate(call.node, process, args); });
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
      return release(call.node, process, wire::value_of<uint64_t>(call.argument));
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
      return set_scratch(process, wire::value_of<kfd_ioctl_set_scratch_backing_va_args>(call.argument));
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      return call.with<kfd_ioctl_get_available_memory_args>([&](auto& args) { return get_available(process, args); });
    default:
      return call.with<kfd_ioctl_map_memory_to_gpu_args>(
          [&](auto& args) { return change_mapping(call, args, number == _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU)); });
  }
}

void free_all_memory(Node& node, Process& process) {
  while (!process.memory.allocations().empty()) release(node, process, process.memory.allocations().begin()->first);
}

}  // namespace emu
