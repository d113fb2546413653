#pragma once

#include "collector/model/device.h"
#include "pm4/topology.h"

namespace wavemeter::protocol {

// The shape that KFD reports, which says nothing of fused-off WGPs.
inline pm4::Topology topology_of(const ComputeNode& compute) {
  return {.xccs = compute.xccs,
          .shader_engines = compute.shader_engines,
          .arrays_per_engine = compute.arrays_per_engine,
          .compute_units = compute.compute_units};
}

}  // namespace wavemeter::protocol
