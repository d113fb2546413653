#include <linux/kfd_ioctl.h>

#include <bit>

#include "emulator/node/driver.h"
#include "emulator/node/sysfs.h"

namespace emu {
namespace {

constexpr uint32_t kMostQueues = wire::kDoorbellBytes / sizeof(uint64_t);

void place_save_area(const Process& process, const kfd_ioctl_create_queue_args& args, Queue& queue) {
  const Allocation* area = process.memory.at(args.ctx_save_restore_address);
  queue.save_bytes =
      static_cast<int64_t>(area != nullptr ? area->size : uint64_t{args.ctx_save_restore_size} * queue.device->xccs);
  if (area == nullptr) return;
  queue.save_kind = (area->flags & KFD_IOC_ALLOC_MEM_FLAGS_GTT) != 0 ? kGtt : kUserptr;
  if ((area->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0) queue.save_kind = kVram;
}

std::shared_ptr<Work> work_for(const Node& node, const Process& process, const Device& device) {
  if (process.tenant != nullptr) return process.tenant->work;
  Profile profile = device.usual_profile();
  profile.waves_per_second = 1 / seconds(node.scenario.wave_time);
  return std::make_shared<Work>(Work{.kernels = {{profile}}});
}

int create(Node& node, Process& process, kfd_ioctl_create_queue_args& args) {
  const auto device = node.device_with(&Device::gpu_id, args.gpu_id);
  const auto bound = process.bindings.find(args.gpu_id);
  if (bound == process.bindings.end() || bound->second.device != device) return EINVAL;
  if (args.queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) return ENOTSUP;
  if (!std::has_single_bit(args.ring_size) || args.ring_size < KFD_MIN_QUEUE_RING_SIZE) return EINVAL;
  if (process.memory.at(args.ring_base_address) == nullptr || args.queue_priority > KFD_MAX_QUEUE_PRIORITY)
    return EINVAL;
  if (args.ctx_save_restore_size < device->board().save_area_bytes()) return EINVAL;
  // ROCr's own queue comes first, and stays in the primary context.
  const uint32_t first_id = process.has_further_context() && !process.queues.empty() ? wire::kFurtherContext : 0;
  uint32_t id = first_id;
  while (process.queues.contains(id)) ++id;
  if (process.queues.size() == kMostQueues) return ENOMEM;

  Queue& queue = process.queues[id];
  queue = {.device = device, .work = work_for(node, process, *device), .serial = process.queue_priorities.size()};
  device->engine.advance(now());
  queue.work->perfcount_enabled = device->board().generation().counts_every_queue || device->card.profiler.has_value();
  place_save_area(process, args, queue);
  process.context_save[queue.save_kind].add(queue.save_bytes);
  process.queue_priorities.push_back(args.queue_priority);
  ++device->queues;
  if (bound->second.queues++ == 0) ++device->processes;
  device->ever_oversubscribed |= node.oversubscribed(*device);
  publish_queue(node, process, id, args.ring_size);

  args.queue_id = id;
  const uint32_t bell = first_id == 0 ? id : kMostQueues - 1 - (id - first_id);
  args.doorbell_offset =
      wire::kDoorbellKind | uint64_t{args.gpu_id} << wire::kDoorbellGpuShift | bell * sizeof(uint64_t);
  return 0;
}

int update(Process& process, const kfd_ioctl_update_queue_args& args) {
  if (!process.queues.contains(args.queue_id) || args.queue_priority > KFD_MAX_QUEUE_PRIORITY) return EINVAL;
  process.queue_priorities[process.queues.at(args.queue_id).serial] = args.queue_priority;
  return 0;
}

}  // namespace

void destroy_queue(Node& node, Process& process, uint32_t queue_id) {
  const Queue queue = std::move(process.queues.extract(queue_id).mapped());
  Device& device = *queue.device;
  device.engine.advance(now());
  device.engine.cancel(*queue.work);
  process.context_save[queue.save_kind].add(-queue.save_bytes);
  --device.queues;
  if (--process.bindings.at(device.gpu_id).queues == 0) --device.processes;
  // At an exit the whole folder goes at once.
  if (process.alive) withdraw_queue(node, process, queue_id);
}

int queue_ioctl(Call& call) {
  switch (_IOC_NR(call.ioctl.command)) {
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      return call.with<kfd_ioctl_create_queue_args>([&](auto& args) { return create(call.node, call.process, args); });
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
      return update(call.process, wire::value_of<kfd_ioctl_update_queue_args>(call.argument));
    default:
      const auto id = wire::value_of<uint32_t>(call.argument);
      if (!call.process.queues.contains(id)) return EINVAL;
      destroy_queue(call.node, call.process, id);
      return 0;
  }
}

}  // namespace emu
