// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// What the probes and their loader exchange. Both C and C++ include it.

#include <linux/types.h>

enum {
  kCgroupBytes = 512,
  kEventRingBytes = 512 * 1024,
  kMaxQueues = 16384,
  kMaxSubmitters = 4096,
  kDrmMinors = 1024,
};

struct ProcessRecord {
  __u64 start_ns;   // since boot
  __u64 exec_id;    // changes with each exec
  __s32 pid;        // in the initial pid namespace
  __s32 local_pid;  // in the loader's; 0 if it has none there
  char comm[16];
  __u32 cgroup_size;
  char cgroup[kCgroupBytes];  // the path's components, last first, each ended by a zero
};

struct QueueKey {
  __s32 pid;
  __u32 queue_id;
};

// Either the addresses of a queue's two indices, or their values.
struct IndexPair {
  __u64 write;
  __u64 read;
};

enum QueueEventKind { kQueueCreated, kQueueDestroyed };

struct QueueEvent {
  __u32 kind;
  __u32 has_indices;
  __u64 time_ns;
  struct QueueKey key;
  struct IndexPair indices;  // created: their addresses; destroyed: their last values
};

struct QueueCreation {
  struct QueueEvent event;
  __u32 gpu_id;
  __u32 is_aql;
  __u64 ring_address;
  struct ProcessRecord process;
};

enum JobEventKind { kJobQueued, kJobRun, kJobDone, kJobSubmitter };

struct JobEvent {
  __u32 kind;
  union {
    __s32 pid;          // queued
    char ring_name[4];  // run: its first letters, or zeros
  };
  __u64 time_ns;
  __u64 context;  // with seqno, names the job
  __u64 seqno;
  __u64 place;  // queued: the DRM minor; run: a number that stands for the ring
};

// Comes before a process's first job.
struct JobSubmitter {
  __u32 kind;
  struct ProcessRecord process;
};
