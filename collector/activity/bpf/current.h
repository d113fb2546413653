// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// Facts about the task that a probe runs in.

#include "collector/activity/bpf/kernel.h"
#include "collector/activity/bpf/records.h"

enum {
  kIoctlSyscall = 16,
  kMinorBits = 20,  // of the kernel's own dev_t
  kFileTypeMask = 0170000,
  kCharacterDevice = 0020000,
  kMaxPidLevels = 8,
  kMaxControllers = 16,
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

static __always_inline int pid_for_loader(struct task_struct* leader) {
  struct pid* pid = BPF_CORE_READ(leader, thread_pid);
  const unsigned int deepest = BPF_CORE_READ(pid, level);
  void* numbers = (void*)pid + bpf_core_field_offset(pid->numbers);
  for (unsigned int level = 0; level < kMaxPidLevels && level <= deepest; ++level) {
    struct upid* number = numbers + level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(number, ns, ns.inum) == loader_pid_namespace) return BPF_CORE_READ(number, nr);
  }
  return 0;
}

// Under cgroup v1 a task has a cgroup in each hierarchy. The deepest one says the most: Slurm, for one, leaves
// systemd's hierarchy alone.
static __always_inline struct cgroup* deepest_cgroup(struct task_struct* task) {
  struct css_set* set = BPF_CORE_READ(task, cgroups);
  struct cgroup* deepest = BPF_CORE_READ(set, dfl_cgrp);
  void** states = (void*)set + bpf_core_field_offset(set->subsys);
  const __u32 controllers = bpf_core_field_size(set->subsys) / sizeof(void*);
  for (__u32 i = 0; i < kMaxControllers && i < controllers; ++i) {
    struct cgroup_subsys_state* state = NULL;
    bpf_probe_read_kernel(&state, sizeof(state), states + i);
    struct cgroup* cgroup = BPF_CORE_READ(state, cgroup);
    if (BPF_CORE_READ(cgroup, level) > BPF_CORE_READ(deepest, level)) deepest = cgroup;
  }
  return deepest;
}

static __always_inline void describe_cgroup(struct cgroup* cgroup, struct ProcessRecord* out) {
  out->cgroup_size = 0;
  for (int i = 0; i < kMaxCgroupLevels && BPF_CORE_READ(cgroup, level) > 0; ++i) {
    // Read back from the record, so that the verifier need not follow every sum of lengths.
    const __u64 used = *(volatile __u32*)&out->cgroup_size;
    if (used > kCgroupBytes - kMaxCgroupName) return;
    const long size = bpf_probe_read_kernel_str(out->cgroup + used, kMaxCgroupName, BPF_CORE_READ(cgroup, kn, name));
    if (size <= 0) return;
    out->cgroup_size = used + size;
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
}

static __always_inline void describe_process(struct task_struct* task, struct ProcessRecord* out) {
  struct task_struct* leader = BPF_CORE_READ(task, group_leader);
  out->start_ns = BPF_CORE_READ(leader, start_boottime);
  out->exec_id = BPF_CORE_READ(leader, self_exec_id);
  out->pid = BPF_CORE_READ(leader, tgid);
  out->local_pid = pid_for_loader(leader);
  BPF_CORE_READ_STR_INTO(&out->comm, leader, comm);
  describe_cgroup(deepest_cgroup(task), out);
}
