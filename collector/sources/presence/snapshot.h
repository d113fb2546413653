#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/model/status.h"

namespace wavemeter::activity {

// How one kind of work is being watched.
struct Hook {
  std::string source;  // queues, indices or jobs
  std::string hook;    // such as fexit, tracepoint, sysfs, drm_sched_job or fdinfo
  bool operator==(const Hook&) const = default;
};

// One table in the kernel.
struct MapUse {
  std::string map;
  uint64_t entries = 0;
  uint64_t capacity = 0;
  uint64_t insert_failures = 0;
  bool operator==(const MapUse&) const = default;
};

// Reads of one queue's indices, by outcome.
struct ReadCounts {
  uint64_t ok = 0;
  uint64_t failed = 0;
  uint64_t late = 0;
};

struct ActivitySnapshot {
  // Collectors "activity" (KFD's process list), "ebpf" (ROCm queues) and "drm_jobs".
  std::vector<SourceStatus> statuses;
  std::vector<Hook> hooks;
  std::vector<MapUse> maps;  // empty without eBPF
  ReadCounts reads;
  uint64_t known_queues = 0;
  uint64_t opaque_queues = 0;      // listed by KFD, but their indices are out of reach
  uint64_t unplaced_queues = 0;    // on a GPU whose id is unknown
  uint64_t found_queues = 0;       // by searching their owners' memory
  uint64_t refused_processes = 0;  // whose memory may not be read
  uint64_t unmatched_events = 0;   // queue creations that KFD's sysfs did not confirm
  uint64_t lost_queue_events = 0;
  uint64_t lost_job_events = 0;
  uint64_t processes = 0;
  uint64_t unverified_processes = 0;
  uint64_t tracked_jobs = 0;
  uint64_t lost_jobs = 0;  // submitted, but never seen to finish
};

}  // namespace wavemeter::activity
