#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/model/status.h"

namespace wavemeter::activity {

// How one kind of work is being watched.
struct Hook {
  std::string source;  // queues or jobs
  std::string hook;    // queues: fexit, tracepoint or sysfs; jobs: raw_tracepoint, tracepoint or fdinfo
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
  uint64_t opaque_queues = 0;  // listed by KFD, but their addresses are unknown
  uint64_t restored_queues = 0;
  uint64_t processes = 0;
  uint64_t unverified_processes = 0;
  uint64_t lost_jobs = 0;  // submitted, but never seen to finish
};

}  // namespace wavemeter::activity
