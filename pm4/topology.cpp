#include "pm4/topology.h"

#include <algorithm>

namespace wavemeter::pm4 {
namespace {

constexpr uint32_t kMaxXccs = 8;      // PRED_EXEC's mask
constexpr uint32_t kMaxEngines = 16;  // per XCC
constexpr uint32_t kMaxArrays = 4;    // per SE
constexpr uint32_t kMaxCus = 32;      // per SA

constexpr uint32_t divide_up(uint32_t dividend, uint32_t divisor) { return (dividend + divisor - 1) / divisor; }

uint32_t array_count(const Topology& topology) { return topology.shader_engines * topology.arrays_per_engine; }

uint32_t wgp_mask(const Topology& topology, uint32_t se, uint32_t sa) {
  if (!topology.active_wgps.empty()) return topology.active_wgps.at(se * topology.arrays_per_engine + sa);
  return (1U << divide_up(topology.compute_units / 2, array_count(topology))) - 1;
}

// Each cell once for every index below `count` along a dimension, where the block has that dimension.
std::vector<Location> repeat(const std::vector<Location>& cells, DimensionSet dimensions, Dimension dimension,
                             uint32_t count) {
  if (!dimensions.contains(dimension)) return cells;
  std::vector<Location> repeated;
  for (Location cell : cells) {
    for (uint32_t index = 0; index < count; ++index) {
      cell[dimension] = static_cast<int16_t>(index);
      repeated.push_back(cell);
    }
  }
  return repeated;
}

// An SA with no WGP is fused off whole, and so is an SE with no SA.
bool is_fused_off(const Location& cell, const Topology& topology) {
  if (!cell.has(Dimension::kSe) || (topology.active_wgps.empty() && !cell.has(Dimension::kWgp))) return false;
  uint32_t wgps = 0;
  for (uint32_t sa = 0; sa < topology.arrays_per_engine; ++sa) {
    if (!cell.has(Dimension::kSa) || std::cmp_equal(sa, cell[Dimension::kSa])) {
      wgps |= wgp_mask(topology, static_cast<uint32_t>(cell[Dimension::kSe]), sa);
    }
  }
  return (cell.has(Dimension::kWgp) ? wgps >> cell[Dimension::kWgp] & 1U : wgps) == 0;
}

Result<> validate_wgps(const Target& target, const Topology& topology) {
  const auto& masks = topology.active_wgps;
  if (!target.generation.has_wgps) {
    if (!masks.empty()) return fail("{} has no WGPs", target.name);
    return {};
  }
  if (topology.compute_units % 2 != 0) return fail("{} CUs do not make whole WGPs of 2", topology.compute_units);
  if (masks.empty()) return {};
  if (masks.size() != array_count(topology)) {
    return fail("{} WGP masks for {} shader arrays; give one for each", masks.size(), array_count(topology));
  }
  if (std::ranges::max(masks) == 0) return fail("every WGP is fused off");
  if (std::ranges::max(masks) >> (kMaxCus / 2) != 0) return fail("an SA has at most {} WGPs", kMaxCus / 2);
  return {};
}

Result<> validate_channels(const Target& target, const Topology& topology) {
  if (topology.l2_channels == 0) return {};
  const auto block = std::ranges::find(target.blocks, Scope::kDriverChannel, &Block::scope);
  if (block == target.blocks.end()) return fail("the number of L2 channels is fixed on {}", target.name);
  if (topology.l2_channels > block->instances) {
    return fail("{} has at most {} L2 channels, not {}", target.name, block->instances, topology.l2_channels);
  }
  return {};
}

}  // namespace

Topology example_topology(const Target& target) {
  const ExampleBoard& board = target.board;
  return {board.xccs, board.shader_engines, board.arrays_per_engine, board.compute_units};
}

Result<> validate(const Target& target, const Topology& topology) {
  const auto within = [](uint32_t value, uint32_t low, uint32_t high) { return value >= low && value <= high; };
  if (target.cpx_process_slots == 0 && topology.xccs != 1)
    return fail("{} has one XCC, not {}", target.name, topology.xccs);
  if (!within(topology.xccs, 1, kMaxXccs))
    return fail("{} has 1 to {} XCCs, not {}", target.name, kMaxXccs, topology.xccs);
  if (topology.shader_engines % topology.xccs != 0) {
    return fail("{} SEs do not divide evenly among {} XCCs; count the SEs of all XCCs", topology.shader_engines,
                topology.xccs);
  }
  if (const uint32_t engines = topology.shader_engines / topology.xccs; !within(engines, 1, kMaxEngines)) {
    return fail("an XCC has 1 to {} SEs, not {}", kMaxEngines, engines);
  }
  if (!within(topology.arrays_per_engine, 1, kMaxArrays)) {
    return fail("an SE has 1 to {} SAs, not {}", kMaxArrays, topology.arrays_per_engine);
  }
  if (const uint32_t arrays = array_count(topology); !within(topology.compute_units, arrays, arrays * kMaxCus)) {
    return fail("{} shader arrays have {} to {} CUs in all, not {}", arrays, arrays, arrays * kMaxCus,
                topology.compute_units);
  }
  return validate_wgps(target, topology).and_then([&] { return validate_channels(target, topology); });
}

uint32_t instances_of(const Block& block, const Topology& topology) {
  if (block.scope == Scope::kDriverChannel && topology.l2_channels != 0) return topology.l2_channels;
  if (block.scope != Scope::kEngineCu) return block.instances;
  // GFX9 does not say where its fused-off CUs are, so AMD reads one more than an average SE has.
  return std::min(block.instances, divide_up(topology.compute_units, array_count(topology)) + 1);
}

std::vector<Location> cells_of(const Block& block, const Topology& topology) {
  const DimensionSet dimensions = dimensions_of(block);
  std::vector<Location> cells(1);
  cells = repeat(cells, dimensions, Dimension::kChannel, instances_of(block, topology));
  cells = repeat(cells, dimensions, Dimension::kCu, instances_of(block, topology));
  cells = repeat(cells, dimensions, Dimension::kSe, topology.shader_engines / topology.xccs);
  cells = repeat(cells, dimensions, Dimension::kSa, topology.arrays_per_engine);
  cells = repeat(cells, dimensions, Dimension::kWgp, kMaxCus / 2);
  std::erase_if(cells, [&](const Location& cell) { return is_fused_off(cell, topology); });
  return cells;
}

std::vector<std::pair<std::string, uint32_t>> block_instances(const Target& target, const Topology& topology) {
  std::vector<std::pair<std::string, uint32_t>> counts;
  for (const Block& block : target.blocks) {
    // Some of the GFX9 CUs that are read do not exist.
    const auto cells = static_cast<uint32_t>(cells_of(block, topology).size());
    counts.emplace_back(block.name, block.scope == Scope::kEngineCu ? topology.compute_units : cells * topology.xccs);
  }
  return counts;
}

}  // namespace wavemeter::pm4
