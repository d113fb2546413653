#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collector/sampler/rocr/api.h"

namespace wavemeter::rocr {

// The agent of the GPU or partition with KFD's `gpu_id`. A ROCr that is too old to tell ids is asked for the PCI
// address instead. Empty where ROCr does not know the chip or was refused its render node.
std::optional<hsa_agent_t> find_gpu_agent(uint32_t gpu_id, std::string_view pci_address);

// The CPU that is nearest to `gpu`, or the first one.
std::optional<hsa_agent_t> nearest_cpu(hsa_agent_t gpu);

}  // namespace wavemeter::rocr
