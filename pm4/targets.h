#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pm4/location.h"

namespace wavemeter::pm4 {

enum class Generation : uint8_t { kGfx9, kGfx12 };

// The registers of one counter, as dword addresses.
struct Slot {
  uint32_t select = 0;
  uint32_t low = 0;
  uint32_t high = 0;  // 0 where the counter is 32 bits wide
};

// What a block is repeated over, within one XCC.
enum class Scope : uint8_t {
  kChip,          // once
  kChannel,       // a flat list of instances
  kEngine,        // once per SE
  kEngineCu,      // once per CU of each SE
  kArray,         // once per SA
  kArrayChannel,  // several instances per SA
  kWgp,           // once per WGP
  kWgpCu,         // once per CU of each WGP
};

struct Block {
  std::string_view name;
  Scope scope = Scope::kChip;
  uint32_t instances = 1;  // for kEngineCu, the most there can be
  uint32_t id_bits = 0;
  std::span<const Slot> slots;
  bool needs_sq_prologue = false;  // counts only once SQ's control registers are set
  uint32_t select_mask = 0;        // ORed into the event id
  uint32_t control = 0;            // a register that is written after each select, or 0

  uint32_t bits() const { return slots.front().high == 0 ? 32 : 64; }
};

struct Target {
  std::string_view name;  // such as gfx1201
  Generation generation = Generation::kGfx9;
  uint32_t process_slots = 0;      // processes that can run at once
  uint32_t cpx_process_slots = 0;  // the same, in a partition of one XCC; 0 where the chip cannot be partitioned
  std::span<const Block> blocks;
  uint32_t least_cp_firmware = 0;  // with an older one, counter packets have reset GPUs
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
