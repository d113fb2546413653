#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/model/device.h"

namespace wavemeter::devices {

// A GPU, or one partition of it, in KFD's topology.
struct KfdNode {
  ComputeNode compute;
  std::string target;
  uint32_t device_id = 0;
  uint64_t unique_id = 0;
  std::optional<uint32_t> render_minor;
  uint32_t domain = 0;
  uint32_t location = 0;                 // PCI bus, device and function; a partition's index is ORed into the function
  std::optional<uint64_t> memory_bytes;  // of the pool that requests for VRAM are served from
};

struct KfdTopology {
  std::vector<KfdNode> nodes;
  uint32_t refused = 0;  // nodes that are listed but cannot be read
};

KfdTopology read_kfd_topology(const std::string& sysfs);

}  // namespace wavemeter::devices
