// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Bound to the queues' owner: one run for each process.

#include "collector/sources/probes/bpf/indices.h"

static long read_from_owner(__u32 index, struct task_struct** owner) {
  struct IndexRead* read = slot(index);
  if (!read) return 1;
  if (read->pid == (*owner)->tgid) read->outcome = read_from(*owner, read);
  return 0;
}

SEC("iter.s/task")
int wm_read_one(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (task) bpf_loop(batch.count, read_from_owner, &task, 0);
  return 0;
}
