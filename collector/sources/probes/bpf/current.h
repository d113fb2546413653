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
  kKernelStackBytes = 16384,
};

// The inode of the loader's pid namespace.
const volatile __u32 loader_pid_namespace;

// Those with which the current task entered the kernel.
static __always_inline struct pt_regs* user_registers(struct task_struct* task) {
  if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)) {
    return (void*)bpf_task_pt_regs(bpf_get_current_task_btf());
  }
  // Before Linux 5.15, which brought that helper, they are always at the very top of the task's stack.
  return BPF_CORE_READ(task, stack) + kKernelStackBytes - bpf_core_type_size(struct pt_regs);
}

// The number of the character device behind a descriptor, or 0.
static __always_inline __u32 device_of(struct task_struct* task, __u32 fd) {
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  if (fd >= BPF_CORE_READ(table, max_fds)) return 0;
  struct file* file = NULL;
  bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + fd);
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  return (BPF_CORE_READ(inode, i_mode) & kFileTypeMask) == kCharacterDevice ? BPF_CORE_READ(inode, i_rdev) : 0;
}

// These two are global, so that each is verified once and by itself. Inlined, every combination of the loops' rounds
// would be, which takes minutes. Linux 5.10 passes such a function only numbers.

// The number that a struct pid has in the loader's namespace, or 0.
__noinline int pid_for_loader(__u64 address) {
  struct pid* pid = (void*)address;
  void* numbers = (void*)pid + bpf_core_field_offset(pid->numbers);
  for (__u32 level = 0; level < kMaxPidLevels && level <= BPF_CORE_READ(pid, level); ++level) {
    struct upid* number = numbers + level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(number, ns, ns.inum) == loader_pid_namespace) return BPF_CORE_READ(number, nr);
  }
  return 0;
}

// Under cgroup v1 a task has a cgroup in each hierarchy. The deepest one says the most: Slurm, for one, leaves
// systemd's hierarchy alone.
__noinline __u64 deepest_cgroup(__u64 address) {
  struct css_set* set = (void*)address;
  struct cgroup* deepest = BPF_CORE_READ(set, dfl_cgrp);
  void** states = (void*)set + bpf_core_field_offset(set->subsys);
  for (__u32 controller = 0; controller < bpf_core_field_size(set->subsys) / sizeof(void*); ++controller) {
    struct cgroup_subsys_state* state = NULL;
    bpf_probe_read_kernel(&state, sizeof(state), states + controller);
    struct cgroup* candidate = BPF_CORE_READ(state, cgroup);
    if (BPF_CORE_READ(candidate, level) > BPF_CORE_READ(deepest, level)) deepest = candidate;
  }
  return (__u64)deepest;
}

static __always_inline void name_cgroup(struct cgroup* cgroup, struct ProcessRecord* out) {
  out->cgroup_size = 0;
  for (__u32 round = 0; round < kMaxCgroupLevels && BPF_CORE_READ(cgroup, level) > 0; ++round) {
    // From memory, so that the verifier knows the same of it in every round.
    __u64 used = *(volatile __u32*)&out->cgroup_size;
    barrier_var(used);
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
  out->local_pid = pid_for_loader((__u64)BPF_CORE_READ(leader, thread_pid));
  BPF_CORE_READ_STR_INTO(&out->comm, leader, comm);
  name_cgroup((void*)deepest_cgroup((__u64)BPF_CORE_READ(task, cgroups)), out);
}
