// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reports each ROCm queue that is created or destroyed through /dev/kfd.

#include "collector/sources/probes/bpf/current.h"
#include "collector/sources/probes/bpf/stand_ins.h"

enum { kCreateQueue = 2, kDestroyQueue = 3, kAqlQueue = 2 };

// The start of kfd_ioctl_create_queue_args, which is the same in every version of the interface.
struct CreateQueueArguments {
  __u64 ring_address;
  struct IndexPair index_addresses;
  __u64 doorbell_offset;
  __u32 ring_size, gpu_id, queue_type, percentage, priority, queue_id;
};

__u32 kfd_device;
__u64 lost_events;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, kEventRingBytes);
} queue_events SEC(".maps");

// Only the loader writes here, so no entry outlives the queue that it follows.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, kMaxQueues);
  __type(key, struct QueueKey);
  __type(value, struct IndexPair);
} queues SEC(".maps");

// On one descriptor, a queue id's creations and destructions alternate. A destruction has no address.
static __always_inline bool is_first_to_report(__u32 fd, __u32 queue_id, __u64 write_address) {
  if (!has_stand_ins) return true;
  struct task_struct* task = (void*)bpf_get_current_task();
  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  const __u64 process = mix(mix(0, BPF_CORE_READ(leader, start_boottime)), BPF_CORE_READ(leader, self_exec_id));
  return claim(mix(mix(process, BPF_CORE_READ(leader, tgid)), queue_id), mix(mix(0, fd), write_address));
}

static __always_inline void report_creation(struct task_struct* task, __u32 fd, const void* argument) {
  struct CreateQueueArguments args;
  if (bpf_probe_read_user(&args, sizeof(args), argument) != 0) return;
  if (!is_first_to_report(fd, args.queue_id, args.index_addresses.write)) return;
  struct QueueCreation* creation = bpf_ringbuf_reserve(&queue_events, sizeof(*creation), 0);
  if (!creation) {
    __sync_fetch_and_add(&lost_events, 1);
    return;
  }
  creation->event = (struct QueueEvent){
      .kind = kQueueCreated,
      .has_indices = true,
      .time_ns = bpf_ktime_get_ns(),
      .key = {.pid = bpf_get_current_pid_tgid() >> 32, .queue_id = args.queue_id},
      .indices = args.index_addresses,
  };
  creation->gpu_id = args.gpu_id;
  creation->is_aql = args.queue_type == kAqlQueue;
  creation->ring_address = args.ring_address;
  describe_process(task, &creation->process);
  bpf_ringbuf_submit(creation, 0);
}

static __always_inline void report_destruction(__u32 fd, const void* argument) {
  struct QueueEvent event = {
      .kind = kQueueDestroyed,
      .time_ns = bpf_ktime_get_ns(),
      .key = {.pid = bpf_get_current_pid_tgid() >> 32},
  };
  if (bpf_probe_read_user(&event.key.queue_id, sizeof(event.key.queue_id), argument) != 0) return;
  if (!is_first_to_report(fd, event.key.queue_id, 0)) return;
  // The runtime is about to free the indices, so this is the last chance to count the queue's packets.
  const struct IndexPair* addresses = bpf_map_lookup_elem(&queues, &event.key);
  event.has_indices = addresses &&
                      bpf_probe_read_user(&event.indices.write, sizeof(__u64), (void*)addresses->write) == 0 &&
                      bpf_probe_read_user(&event.indices.read, sizeof(__u64), (void*)addresses->read) == 0;
  if (bpf_ringbuf_output(&queue_events, &event, sizeof(event), 0) != 0) __sync_fetch_and_add(&lost_events, 1);
}

static __always_inline int after_successful_ioctl(struct pt_regs* regs) {
  // KFD looks at the command's low byte alone.
  const __u8 command = BPF_CORE_READ(regs, si);
  if (command != kCreateQueue && command != kDestroyQueue) return 0;
  struct task_struct* task = (void*)bpf_get_current_task();
  const __u32 fd = BPF_CORE_READ(regs, di);
  if (kfd_device == 0 || device_of(task, fd) != kfd_device) return 0;
  const void* argument = (void*)BPF_CORE_READ(regs, dx);
  if (command == kCreateQueue) {
    report_creation(task, fd, argument);
  } else {
    report_destruction(fd, argument);
  }
  return 0;
}

// Both hooks are given the caller's registers and the result.

static __always_inline int after_ioctl(__u64* arguments) {
  return arguments[1] == 0 ? after_successful_ioctl((void*)arguments[0]) : 0;
}

static __always_inline int after_system_call(__u64* arguments) {
  // This runs after every system call. Typed arguments let it read the call's number without a helper.
  struct pt_regs* regs = (void*)arguments[0];
  return arguments[1] == 0 && regs->orig_ax == kIoctlSyscall ? after_successful_ioctl(regs) : 0;
}

PROGRAM("fexit/__x64_sys_ioctl", wm_ioctl_exit, after_ioctl)
PROGRAM("fexit/__x64_sys_ioctl", wm_ioctl_exit_1, after_ioctl)
PROGRAM("fexit/__x64_sys_ioctl", wm_ioctl_exit_2, after_ioctl)
PROGRAM("fexit/__x64_sys_ioctl", wm_ioctl_exit_3, after_ioctl)

// One stand-in only, since every system call on the node pays for it.
PROGRAM("tp_btf/sys_exit", wm_sys_exit, after_system_call)
PROGRAM("tp_btf/sys_exit", wm_sys_exit_1, after_system_call)
