// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// The few kernel fields that the probes read. libbpf finds their offsets in the running kernel's BTF, so the build
// needs no kernel, and none of these types belongs to a module.

// libbpf's headers need the kernel's types first.
// clang-format off
#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on

char kLicense[] SEC("license") = "Dual MIT/GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
  unsigned long bx, cx, dx, si, di, orig_ax, cs;
};

struct inode {
  __u16 i_mode;
  __u32 i_rdev;
};
struct file {
  struct inode* f_inode;
};
struct fdtable {
  unsigned int max_fds;
  struct file** fd;
};
struct files_struct {
  struct fdtable* fdt;
};

struct kernfs_node {
  const char* name;
};
struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};
struct cgroup {
  struct cgroup_subsys_state self;
  int level;
  struct kernfs_node* kn;
};
struct css_set {
  struct cgroup_subsys_state* subsys[1];
  struct cgroup* dfl_cgrp;
};

struct ns_common {
  unsigned int inum;
};
struct pid_namespace {
  struct ns_common ns;
};
struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct task_struct {
  void* stack;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  __u64 start_boottime;
  __u64 self_exec_id;
  char comm[16];
  struct files_struct* files;
  struct css_set* cgroups;
};

struct dma_fence {
  __u64 context;
  __u64 seqno;
};

#pragma clang attribute pop
