// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Sleepable task iterators that read queues' write and read indices from their owners' memory.

#include "collector/activity/bpf/kernel.h"
#include "collector/activity/bpf/records.h"

enum {
  kSignalGroupExit = 4,
  kNearBytes = 128,
};

struct IndexRead reads[kReadsPerRun];
__u32 read_count;

// From Linux 6.2.
extern struct task_struct* bpf_task_from_pid(int pid) __ksym __weak;
extern void bpf_task_release(struct task_struct* task) __ksym __weak;

static __always_inline bool copy_indices(struct task_struct* task, struct IndexRead* read) {
  const void* write_at = (void*)read->addresses.write;
  const void* read_at = (void*)read->addresses.read;
  // Each copy takes the owner's mmap lock, and ROCr keeps the two indices close enough for one.
  __u64 distance = read->addresses.read - read->addresses.write;
  barrier_var(distance);
  if (distance < kNearBytes && distance % sizeof(__u64) == 0) {
    __u64 words[kNearBytes / sizeof(__u64) + 1] = {};
    if (bpf_copy_from_user_task(words, distance + sizeof(__u64), write_at, task, 0) != 0) return false;
    read->values.write = words[0];
    read->values.read = words[distance / sizeof(__u64)];
    return true;
  }
  return bpf_copy_from_user_task(&read->values.write, sizeof(__u64), write_at, task, 0) == 0 &&
         bpf_copy_from_user_task(&read->values.read, sizeof(__u64), read_at, task, 0) == 0;
}

static __always_inline __u32 read_from(struct task_struct* task, struct IndexRead* read) {
  if (task->start_boottime != read->start_ns || task->self_exec_id != read->exec_id) return kReadOwnerGone;
  const bool copied = copy_indices(task, read);
  read->time_ns = bpf_ktime_get_ns();
  if (copied) return kReadOk;
  return BPF_CORE_READ(task, signal, flags) & kSignalGroupExit ? kReadOwnerGone : kReadFailed;
}

static long read_by_pid(__u32 index, void* unused) {
  __u64 slot = index;
  barrier_var(slot);
  if (slot >= kReadsPerRun) return 1;
  struct IndexRead* read = &reads[slot];
  struct task_struct* task = bpf_task_from_pid(read->pid);
  if (!task) {
    read->outcome = kReadOwnerGone;
    return 0;
  }
  read->outcome = read_from(task, read);
  bpf_task_release(task);
  return 0;
}

// Bound to the loader's own task: one run reads the queues of many processes.
SEC("iter.s/task")
int wm_read_many(struct bpf_iter__task* context) {
  if (context->task) bpf_loop(read_count, read_by_pid, NULL, 0);
  return 0;
}

// Bound to the queues' owner: one run for each process.
SEC("iter.s/task")
int wm_read_one(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  for (__u32 i = 0; i < kReadsPerRun && i < read_count; ++i) {
    if (reads[i].pid == task->tgid) reads[i].outcome = read_from(task, &reads[i]);
  }
  return 0;
}
