#include <linux/kfd_ioctl.h>

#include "emulator/node/driver.h"

namespace emu {
namespace {

// Newer than Debian 12's header.
constexpr uint32_t kRuntimeEnable = 0x25;

constexpr uint32_t kLinux61Minor = 11;
constexpr uint64_t kApertureBytes = uint64_t{4} << 30;

int get_apertures(Call& call, kfd_ioctl_get_process_apertures_new_args& args) {
  auto devices = visible_devices(call.node, call.process);
  if (args.num_of_nodes > 0 && args.num_of_nodes < devices.size()) devices.resize(args.num_of_nodes);
  args.num_of_nodes = devices.size();
  for (const auto& device : devices) {
    constexpr uint64_t kLds = uint64_t{1} << 48;
    constexpr uint64_t kScratch = uint64_t{2} << 48;
    call.array += wire::bytes_of(kfd_process_device_apertures{.lds_base = kLds,
                                                              .lds_limit = kLds + kApertureBytes - 1,
                                                              .scratch_base = kScratch,
                                                              .scratch_limit = kScratch + kApertureBytes - 1,
                                                              .gpuvm_base = 0x10000,
                                                              .gpuvm_limit = (uint64_t{1} << 47) - 1,
                                                              .gpu_id = device->gpu_id});
  }
  return 0;
}

int acquire_vm(Call& call, const kfd_ioctl_acquire_vm_args& args) {
  const auto device = call.node.device_with(&Device::gpu_id, args.gpu_id);
  if (!device || device->render_minor != call.ioctl.render_minor) return EINVAL;
  if (!call.process.bindings.try_emplace(args.gpu_id, Binding{device}).second) return 0;
  device->card.touch();
  ++device->card.bindings;
  return 0;
}

int get_version(const Call& call, kfd_ioctl_get_version_args& args) {
  const ProfilerAbi abi = call.node.scenario.profiler_ioctl;
  args = {1, abi == ProfilerAbi::kMainline || abi == ProfilerAbi::kMainlineV2 ? 23U : 17U};
  if (!call.node.scenario.event_ages) args.minor_version = kLinux61Minor;
  return 0;
}

int get_clocks(kfd_ioctl_get_clock_counters_args& args) {
  args.cpu_clock_counter = args.system_clock_counter = now();
  args.gpu_clock_counter = args.cpu_clock_counter / wire::kGpuTick;
  args.system_clock_freq = kSecond;
  return 0;
}

int set_xnack(kfd_ioctl_set_xnack_mode_args& args) {
  if (args.xnack_enabled > 0) return EPERM;
  args.xnack_enabled = 0;
  return 0;
}

}  // namespace

int kfd_ioctl(Call& call) {
  if (!call.process.opened_kfd) return EBADF;
  switch (_IOC_NR(call.ioctl.command)) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
      return call.with<kfd_ioctl_get_version_args>([&](auto& args) { return get_version(call, args); });
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
      return call.with<kfd_ioctl_get_process_apertures_new_args>([&](auto& args) { return get_apertures(call, args); });
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
      return acquire_vm(call, wire::value_of<kfd_ioctl_acquire_vm_args>(call.argument));
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
      return call.with<kfd_ioctl_get_clock_counters_args>(get_clocks);
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
      return call.with<kfd_ioctl_set_xnack_mode_args>(set_xnack);
    case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    case _IOC_NR(AMDKFD_IOC_SET_CU_MASK):
    case _IOC_NR(AMDKFD_IOC_SVM):
    case kRuntimeEnable:
      return 0;
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
      return queue_ioctl(call);
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      return memory_ioctl(call);
    default:
      return profiler_ioctl(call);
  }
}

}  // namespace emu
