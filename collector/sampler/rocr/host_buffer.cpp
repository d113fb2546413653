#include "collector/sampler/rocr/host_buffer.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "collector/sampler/rocr/agents.h"

namespace wavemeter::rocr {
namespace {

using Pool = hsa_amd_memory_pool_t;

// Needed from ROCr 6.4 on. Releases before 6.3 refuse it, and make all memory executable.
constexpr uint32_t kExecutableFlag = 4;
constexpr size_t kPageBytes = 4096;

uint32_t ask(Pool pool, hsa_amd_memory_pool_info_t question) {
  uint32_t value = 0;
  ROCR(hsa_amd_memory_pool_get_info)(pool, question, &value);
  return value;
}

bool is_reachable(Pool pool, hsa_agent_t gpu) {
  auto access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  ROCR(hsa_amd_agent_memory_pool_get_info)(gpu, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
  return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

bool is_kernarg(Pool pool) {
  return (ask(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS) & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) != 0;
}

// The same choice as AMD's profiler makes.
std::optional<Pool> choose_pool(hsa_agent_t gpu, HostBuffer::Use use) {
  const auto cpu = nearest_cpu(gpu);
  if (!cpu) return std::nullopt;
  std::vector<Pool> pools;
  ROCR(hsa_amd_agent_iterate_memory_pools)(
      *cpu,
      [](Pool pool, void* list) {
        static_cast<std::vector<Pool>*>(list)->push_back(pool);
        return HSA_STATUS_SUCCESS;
      },
      &pools);
  std::erase_if(pools, [&](Pool pool) {
    return ask(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) != HSA_AMD_SEGMENT_GLOBAL || !is_reachable(pool, gpu);
  });
  if (pools.empty()) return std::nullopt;
  const auto best = std::ranges::find(pools, use == HostBuffer::Use::kResults, is_kernarg);
  return best != pools.end() ? *best : pools.front();
}

}  // namespace

Result<HostBuffer> HostBuffer::allocate(hsa_agent_t gpu, Use use, size_t bytes) {
  const auto pool = choose_pool(gpu, use);
  if (!pool) return fail("ROCr offers no host memory that the GPU can reach");

  HostBuffer buffer;
  buffer.size_ = (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  void* memory = nullptr;
  hsa_status_t status = ROCR(hsa_amd_memory_pool_allocate)(*pool, buffer.size_, kExecutableFlag, &memory);
  if (status == HSA_STATUS_ERROR_INVALID_ARGUMENT) {
    status = ROCR(hsa_amd_memory_pool_allocate)(*pool, buffer.size_, 0, &memory);
  }
  if (const auto done = check(status, "allocating host memory"); !done) return Failure(done.error());
  buffer.memory_.reset(static_cast<std::byte*>(memory));
  std::ranges::fill(buffer.bytes(), std::byte{0});

  status = ROCR(hsa_amd_agents_allow_access)(1, &gpu, nullptr, memory);
  if (const auto done = check(status, "mapping host memory to the GPU"); !done) return Failure(done.error());
  return buffer;
}

void HostBuffer::Free::operator()(std::byte* memory) const { ROCR(hsa_amd_memory_pool_free)(memory); }

}  // namespace wavemeter::rocr
