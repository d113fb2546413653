// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Bound to the loader's own task: one run reads the queues of many processes.

#include "collector/sources/probes/bpf/indices.h"

// From Linux 6.2.
extern struct task_struct* bpf_task_from_pid(int pid) __ksym;
extern void bpf_task_release(struct task_struct* task) __ksym;

static long read_by_pid(__u32 index, void* unused) {
  struct IndexRead* read = slot(index);
  if (!read) return 1;
  struct task_struct* task = bpf_task_from_pid(read->pid);
  if (!task) {
    read->outcome = kReadOwnerGone;
    return 0;
  }
  read->outcome = read_from(task, read);
  bpf_task_release(task);
  return 0;
}

SEC("iter.s/task")
int wm_read_many(struct bpf_iter__task* context) {
  if (context->task) bpf_loop(batch.count, read_by_pid, NULL, 0);
  return 0;
}
