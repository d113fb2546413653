#include "emulator/preload/ioctls.h"

#include <amdgpu_drm.h>
#include <linux/capability.h>
#include <linux/kfd_ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "emulator/preload/command_processor.h"
#include "emulator/preload/events.h"
#include "emulator/preload/files.h"
#include "emulator/preload/link.h"
#include "emulator/preload/per_process.h"
#include "emulator/preload/pinned_memory.h"
#include "emulator/preload/visible_ioctl.h"

namespace emu::preload {
namespace {

// Memory that an ioctl's argument points to.
struct Array {
  uint64_t address = 0;
  size_t size = 0;
};

bool may_profile() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[2] = {};
  syscall(SYS_capget, &header, sets);
  const auto has = [&](int capability) { return (sets[capability / 32].effective >> (capability % 32) & 1) != 0; };
  return has(CAP_PERFMON) || has(CAP_SYS_ADMIN);
}

int forward(wire::Request request, wire::Ioctl call, void* argument, Array in = {}, Array out = {}) {
  const size_t size = _IOC_SIZE(call.command);
  if (argument == nullptr) return EFAULT;
  wire::Message message = wire::message(request, call);
  message.body.append(static_cast<const char*>(argument), size);
  message.body.append(reinterpret_cast<const char*>(in.address), in.size);
  const wire::Message reply = call_node(message);
  if (reply.code != 0) return reply.code;
  if ((_IOC_DIR(call.command) & _IOC_READ) != 0) reply.body.copy(static_cast<char*>(argument), size);
  reply.body.copy(reinterpret_cast<char*>(out.address), out.size, size);
  return 0;
}

int forward_to_kfd(uint32_t command, void* argument, Array in = {}, Array out = {}) {
  return forward(wire::kKfdIoctl, {.command = command}, argument, in, out);
}

// A probe sees the id that the queue has in its own context.
void show_to_probes(int fd, uint32_t command, void* argument, uint32_t& queue_id) {
  const uint32_t known_to_rocr = std::exchange(queue_id, queue_id & ~wire::kFurtherContext);
  repeat_for_probes(fd, command, argument);
  queue_id = known_to_rocr;
}

int queue_ioctl(int fd, uint32_t command, void* argument) {
  CommandProcessor& processor = PerProcess<CommandProcessor>::get();
  const auto paused = processor.pause();
  if (const int error = forward_to_kfd(command, argument)) return error;
  switch (_IOC_NR(command)) {
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      processor.add(*static_cast<kfd_ioctl_create_queue_args*>(argument));
      show_to_probes(fd, command, argument, static_cast<kfd_ioctl_create_queue_args*>(argument)->queue_id);
      break;
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
      processor.remove(static_cast<kfd_ioctl_destroy_queue_args*>(argument)->queue_id);
      show_to_probes(fd, command, argument, static_cast<kfd_ioctl_destroy_queue_args*>(argument)->queue_id);
      break;
    default:
      processor.update(*static_cast<kfd_ioctl_update_queue_args*>(argument));
  }
  return 0;
}

int allocate(uint32_t command, kfd_ioctl_alloc_memory_of_gpu_args& args) {
  const uint64_t host_address = args.mmap_offset;
  if (const int error = forward_to_kfd(command, &args)) return error;
  if ((args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) != 0 && host_address != args.va_addr) {
    PerProcess<PinnedMemory>::get().add(args.handle, {args.va_addr, host_address, args.size});
  }
  return 0;
}

void answer(std::string_view text, char* buffer, __kernel_size_t& size) {
  if (buffer != nullptr) text.copy(buffer, size);
  size = text.size();
}

}  // namespace

int kfd_ioctl(int fd, uint32_t command, void* argument) {
  if (argument == nullptr) return EFAULT;
  CommandProcessor& processor = PerProcess<CommandProcessor>::get();
  Events& events = PerProcess<Events>::get();
  switch (_IOC_NR(command)) {
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
      return events.create(*static_cast<kfd_ioctl_create_event_args*>(argument));
    case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
      return events.destroy(*static_cast<uint32_t*>(argument));
    case _IOC_NR(AMDKFD_IOC_SET_EVENT):
      return events.set(*static_cast<uint32_t*>(argument));
    case _IOC_NR(AMDKFD_IOC_RESET_EVENT):
      return events.reset(*static_cast<uint32_t*>(argument));
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
      processor.wake();  // whoever waits has probably just rung a doorbell
      return events.wait(*static_cast<kfd_ioctl_wait_events_args*>(argument));
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
      return queue_ioctl(fd, command, argument);
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): {
      const auto& args = *static_cast<kfd_ioctl_get_process_apertures_new_args*>(argument);
      const size_t size = args.num_of_nodes * sizeof(kfd_process_device_apertures);
      return forward_to_kfd(command, argument, {}, {args.kfd_process_device_apertures_ptr, size});
    }
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM): {
      processor.start();
      const auto minor = render_minor_of(static_cast<int>(static_cast<kfd_ioctl_acquire_vm_args*>(argument)->drm_fd));
      return forward(wire::kKfdIoctl, {.command = command, .render_minor = minor.value_or(0)}, argument);
    }
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {
      const auto& args = *static_cast<kfd_ioctl_map_memory_to_gpu_args*>(argument);
      const auto paused = processor.pause();
      return forward_to_kfd(command, argument, {args.device_ids_array_ptr, args.n_devices * sizeof(uint32_t)});
    }
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
      return allocate(command, *static_cast<kfd_ioctl_alloc_memory_of_gpu_args*>(argument));
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU): {
      const auto paused = processor.pause();
      PerProcess<PinnedMemory>::get().remove(*static_cast<uint64_t*>(argument));
      return forward_to_kfd(command, argument);
    }
    default:
      return forward(wire::kKfdIoctl, {.command = command, .may_profile = may_profile()}, argument);
  }
}

int drm_ioctl(uint32_t render_minor, uint32_t command, void* argument) {
  if (argument == nullptr) return EFAULT;
  if (command == DRM_IOCTL_VERSION) {
    auto& version = *static_cast<drm_version*>(argument);
    version.version_major = 3;
    version.version_minor = 61;
    version.version_patchlevel = 0;
    answer("amdgpu", version.name, version.name_len);
    answer("0", version.date, version.date_len);
    answer("AMD GPU", version.desc, version.desc_len);
    return 0;
  }
  Array out;
  if (_IOC_NR(command) == _IOC_NR(DRM_IOCTL_AMDGPU_INFO)) {
    const auto& query = *static_cast<drm_amdgpu_info*>(argument);
    out = {query.return_pointer, query.return_size};
  }
  return forward(wire::kDrmIoctl, {.command = command, .render_minor = render_minor}, argument, {}, out);
}

}  // namespace emu::preload
