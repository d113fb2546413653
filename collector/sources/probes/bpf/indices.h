// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// Reads queues' write and read indices from their owners' memory, for the two sleepable task iterators. They are
// separate objects, because libbpf refuses an object that names an unknown kernel function unless it has CAP_SYS_ADMIN.

#include "collector/sources/probes/bpf/kernel.h"
#include "collector/sources/probes/bpf/records.h"

enum {
  kSignalGroupExit = 4,
  kNearBytes = 128,
};

struct IndexBatch batch;

static __always_inline bool copy_indices(struct task_struct* task, struct IndexRead* read) {
  const void* write_at = (void*)read->addresses.write;
  const void* read_at = (void*)read->addresses.read;
  // Each copy takes the owner's mmap lock, and ROCr keeps the two indices close enough for one.
  const __u64 gap = read->addresses.read - read->addresses.write;
  // Older verifiers learn the bounds from the mask alone, so the compiler must not see through it.
  __u64 distance = gap & (kNearBytes - sizeof(__u64));
  barrier_var(distance);
  __u64 unexplained = gap - distance;
  barrier_var(unexplained);
  if (unexplained == 0) {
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

static __always_inline struct IndexRead* slot(__u64 index) {
  barrier_var(index);
  return index < kReadsPerRun ? &batch.reads[index] : NULL;
}
