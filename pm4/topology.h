#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "pm4/location.h"
#include "pm4/targets.h"

namespace wavemeter::pm4 {

// One device: a whole GPU or one partition.
struct Topology {
  uint32_t xccs = 1;
  uint32_t shader_engines = 0;  // over all XCCs
  uint32_t arrays_per_engine = 1;
  uint32_t compute_units = 0;         // over all XCCs
  std::vector<uint32_t> active_wgps;  // a bit mask for each [se * arrays_per_engine + sa]; empty: no gaps
  uint32_t l2_channels = 0;           // of a kDriverChannel block; 0: as many as AMD's streams visit
  bool operator==(const Topology&) const = default;
};

// The shape for which AMD's streams were taken: the target's example board, with every L2 channel that they visit.
Topology example_topology(const Target& target);

// Refuses a shape that the chip's index register cannot address. The functions below need one that passes.
Result<> validate(const Target& target, const Topology& topology);

// How many instances a block has at its innermost level.
uint32_t instances_of(const Block& block, const Topology& topology);

// The block's counters within one XCC, in the order in which they are read. They have no `xcc`.
std::vector<Location> cells_of(const Block& block, const Topology& topology);

// Each block's name and how many of it the device has.
std::vector<std::pair<std::string, uint32_t>> block_instances(const Target& target, const Topology& topology);

}  // namespace wavemeter::pm4
