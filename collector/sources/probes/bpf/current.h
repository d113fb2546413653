// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// Facts about the task that a probe runs in.

#include "collector/sources/probes/bpf/kernel.h"
#include "collector/sources/probes/bpf/records.h"

enum {
  kIoctlSyscall = 16,
  kMinorBits = 20,  // of the kernel's own dev_t
  kFileTypeMask = 0170000,
  kCharacterDevice = 0020000,
  kMaxPidLevels = 33,
  kMaxCgroupLevels = 16,
  kMaxCgroupName = 160,
};

// The inode of the loader's pid namespace.
const volatile __u32 loader_pid_namespace;

// The number of the character device behind a descriptor, or 0.
static __always_inline __u32 device_of(struct task_struct* task, __u32 fd) {
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  if (fd >= BPF_CORE_READ(table, max_fds)) return 0;
  struct file* file = NULL;
  bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  return (BPF_CORE_READ(inode, i_mode) & kFileTypeMask) == kCharacterDevice ? BPF_CORE_READ(inode, i_rdev) : 0;
}

// The loops here are callbacks: Linux 6.1 would verify every combination of plain loops' rounds, which takes minutes.
struct Walk {
  struct ProcessRecord* out;
  struct pid* pid;
  struct css_set* cgroups;
  struct cgroup* cgroup;
};

static long find_pid_for_loader(__u32 level, struct Walk* walk) {
  struct pid* pid = walk->pid;
  if (level > BPF_CORE_READ(pid, level)) return 1;
  struct upid* number = (void*)pid + bpf_core_field_offset(pid->numbers) + level * bpf_core_type_size(struct upid);
  if (BPF_CORE_READ(number, ns, ns.inum) != loader_pid_namespace) return 0;
  walk->out->local_pid = BPF_CORE_READ(number, nr);
  return 1;
}

// Under cgroup v1 a task has a cgroup in each hierarchy. The deepest one says the most: Slurm, for one, leaves
// systemd's hierarchy alone.
static long find_deepest_cgroup(__u32 controller, struct Walk* walk) {
  struct css_set* set = walk->cgroups;
  struct cgroup_subsys_state* state = NULL;
  bpf_probe_read_kernel(&state, sizeof(state), (void**)((void*)set + bpf_core_field_offset(set->subsys)) + controller);
  struct cgroup* candidate = BPF_CORE_READ(state, cgroup);
  struct cgroup* deepest = walk->cgroup;
  if (BPF_CORE_READ(candidate, level) > BPF_CORE_READ(deepest, level)) walk->cgroup = candidate;
  return 0;
}

static long add_cgroup_name(__u32 round, struct Walk* walk) {
  struct ProcessRecord* out = walk->out;
  struct cgroup* cgroup = walk->cgroup;
  __u64 used = out->cgroup_size;
  barrier_var(used);
  if (used > kCgroupBytes - kMaxCgroupName || BPF_CORE_READ(cgroup, level) <= 0) return 1;
  const long size = bpf_probe_read_kernel_str(out->cgroup + used, kMaxCgroupName, BPF_CORE_READ(cgroup, kn, name));
  if (size <= 0) return 1;
  out->cgroup_size = used + size;
  walk->cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  return 0;
}

static __always_inline void describe_process(struct task_struct* task, struct ProcessRecord* out) {
  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  out->start_ns = BPF_CORE_READ(leader, start_boottime);
  out->exec_id = BPF_CORE_READ(leader, self_exec_id);
  out->pid = BPF_CORE_READ(leader, tgid);
  out->local_pid = 0;
  out->cgroup_size = 0;
  BPF_CORE_READ_STR_INTO(&out->comm, leader, comm);
  struct css_set* set = BPF_CORE_READ(task, cgroups);
  struct Walk walk = {out, BPF_CORE_READ(leader, thread_pid), set, BPF_CORE_READ(set, dfl_cgrp)};
  bpf_loop(kMaxPidLevels, find_pid_for_loader, &walk, 0);
  bpf_loop(bpf_core_field_size(set->subsys) / sizeof(void*), find_deepest_cgroup, &walk, 0);
  bpf_loop(kMaxCgroupLevels, add_cgroup_name, &walk, 0);
}
