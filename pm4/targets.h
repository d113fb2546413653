#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pm4/generation.h"
#include "pm4/location.h"

namespace wavemeter::pm4 {

// The registers of one counter, as dword addresses.
struct Slot {
  uint32_t select = 0;
  uint32_t low = 0;
  uint32_t high = 0;  // 0 where the counter is 32 bits wide
};

// What a block is repeated over, within one XCC.
enum class Scope : uint8_t {
  kChip,           // once
  kChannel,        // a flat list of instances
  kDriverChannel,  // the same, but only the driver knows how long it is
  kEngine,         // once per SE
  kEngineCu,       // once per CU of each SE
  kArray,          // once per SA
  kArrayChannel,   // several instances per SA
  kWgp,            // once per WGP
  kWgpCu,          // once per CU of each WGP
};

struct Block {
  std::string_view name;
  Scope scope = Scope::kChip;
  uint32_t instances = 1;  // for kEngineCu and kDriverChannel, the most there can be
  uint32_t id_bits = 0;
  std::span<const Slot> slots;
  bool needs_sq_prologue = false;      // counts only once SQ's control registers are set
  uint32_t select_mask = 0;            // ORed into the event id
  uint32_t control = 0;                // a register that is written after each select, or 0
  bool read_at_instance_zero = false;  // where the block has one, rather than by broadcast

  uint32_t bits() const { return slots.front().high == 0 ? 32 : 64; }
};

// The best-known board that has a chip. SEs and CUs are over all XCCs.
struct ExampleBoard {
  std::string_view name;
  uint32_t xccs = 1;
  uint32_t shader_engines = 0;
  uint32_t arrays_per_engine = 0;
  uint32_t compute_units = 0;
  uint32_t l2_channels = 0;  // 0 where the blocks say it
};

struct Target {
  std::string_view name;  // such as gfx1201
  const Generation& generation;
  std::span<const Block> blocks;
  std::string_view event_column;  // in the generation's file in data/
  ExampleBoard board;
  std::string_view least_rocr;
  uint32_t process_slots = 8;       // processes that can run at once
  uint32_t cpx_process_slots = 0;   // the same, in a partition of one XCC; 0 where the chip cannot be partitioned
  uint32_t least_cp_firmware = 0;   // with an older one, counter packets have reset GPUs
  bool outgrew_older_rocr = false;  // which lists the GPU, but sizes its queues so that the driver refuses them

  bool has_narrow_cells() const;
  bool has_driver_channels() const;
};

std::span<const Target> targets();

// Names are matched in any letter case. Null where there is none.
const Target* find_target(std::string_view name);
const Block* find_block(const Target& target, std::string_view name);

// The dimensions that every cell of the block has.
DimensionSet dimensions_of(const Target& target, const Block& block);

// The same within one XCC.
DimensionSet dimensions_of(const Block& block);

}  // namespace wavemeter::pm4
