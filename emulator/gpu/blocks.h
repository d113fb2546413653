#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/gpu/board.h"

// The counter blocks of a chip: their registers, and the units that GRBM_GFX_INDEX chooses among.
namespace emu {

// kL2 is TCC on GFX9 and GL2C on RDNA.
enum BlockKind { kGrbm, kCpc, kCpf, kSq, kSqg, kTa, kTcp, kL2, kGl1a, kGl1c, kCha, kChc, kBlockKinds };

std::string_view block_name(BlockKind kind, const Board& board);
std::optional<BlockKind> block_named(std::string_view upper_case_name);

// Dword addresses. The upper half of a 64-bit count follows `low`.
struct Slot {
  uint32_t select, low;
};

// A unit's place, or the extent of each dimension; an extent of 0 means that the block lacks it.
struct Place {
  uint32_t xcc = 0, se = 0, sa = 0, wgp = 0, instance = 0;
};

class Block {
 public:
  Block(BlockKind block_kind, const Board& board, uint32_t xccs, std::span<const Slot> block_slots);

  // The cells that a register write reaches.
  std::vector<size_t> cells_at(uint32_t xcc, uint32_t index) const;
  // The one cell that a counter read reaches. Empty for a CU that a GFX9 chip lacks, which reads as zero.
  std::optional<size_t> cell_at(uint32_t xcc, uint32_t index) const;
  // The event id in a select register's value.
  uint32_t event_of(uint32_t select) const;

  BlockKind kind;
  std::string_view name;
  std::span<const Slot> slots;
  bool wide;  // 64 bits, not 32
  uint32_t select_bits = 0;
  Place extent;
  std::vector<Place> cells;  // the units that exist, on all XCCs

 private:
  static constexpr uint32_t kAll = ~0U;
  static constexpr size_t kAbsent = ~size_t{0};

  Place decode(uint32_t xcc, uint32_t index) const;
  size_t position(const Place& place) const;

  const Board* board_;
  std::vector<size_t> cell_at_position_;
};

std::vector<Block> blocks_of(const Board& board, uint32_t xccs);

}  // namespace emu
