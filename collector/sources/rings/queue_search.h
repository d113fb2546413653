#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collector/sources/rings/tenant_memory.h"

namespace wavemeter::activity {

// Where a queue lies in its owner's memory.
struct QueuePlace {
  uint64_t write_index = 0;
  uint64_t read_index = 0;
  uint64_t ring = 0;
};

// One that KFD lists. It has no address there.
struct SoughtQueue {
  uint32_t gpu_id = 0;
  uint64_t ring_bytes = 0;
  std::optional<QueuePlace> place;
};

// Looks for ROCr's amd_queue_t at the start of each page of the process's small mappings, and touches no page that the
// process has not. It places the queues that it can be sure of; those of one GPU and size may swap places. Queues whose
// write index is at one of the `known` addresses are left out.
void search_queues(TenantMemory& memory, std::span<SoughtQueue> sought, std::span<const uint64_t> known);

}  // namespace wavemeter::activity
