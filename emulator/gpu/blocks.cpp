#include "emulator/gpu/blocks.h"

#include <algorithm>
#include <array>

#include "emulator/gpu/violation.h"

namespace emu {
namespace {

constexpr std::array<std::string_view, kBlockKinds> kNames = {"GRBM", "CPC",  "CPF",  "SQ",   "SQG", "TA",
                                                              "TCP",  "GL2C", "GL1A", "GL1C", "CHA", "CHC"};

// From Linux's gc_9_0, gc_9_4_2, gc_9_4_3, gc_10_3_0, gc_11_0_0 and gc_12_0_0 register headers.
constexpr Slot kGrbmSlots[] = {{0xd840, 0xd040}, {0xd841, 0xd043}};
constexpr Slot kCpcSlots[] = {{0xd809, 0xd006}, {0xd803, 0xd004}};
constexpr Slot kCpfSlots[] = {{0xd807, 0xd00a}, {0xd805, 0xd008}};
constexpr Slot kTaSlots[] = {{0xdac0, 0xd2c0}, {0xdac2, 0xd2c2}};

template <size_t N>
constexpr std::array<Slot, N> evenly(uint32_t select, uint32_t select_step, uint32_t low) {
  std::array<Slot, N> slots{};
  for (uint32_t i = 0; i < N; ++i) slots[i] = {select + i * select_step, low + 2 * i};
  return slots;
}

// Only the first two slots of these have a second select register after the first.
constexpr std::array<Slot, 4> two_wide_two_narrow(uint32_t select, uint32_t low) {
  auto slots = evenly<4>(select, 2, low);
  --slots[3].select;
  return slots;
}

// Only the first slot of these has one.
constexpr std::array<Slot, 4> one_wide_three_narrow(uint32_t select, uint32_t low) {
  auto slots = evenly<4>(select + 1, 1, low);
  slots[0].select = select;
  return slots;
}

constexpr auto kEngineSqSlots = evenly<8>(0xd9c0, 1, 0xd1c0);
constexpr auto kWgpSqSlots = evenly<8>(0xd9c0, 2, 0xd1c0);
constexpr auto kSqgSlots = evenly<8>(0xd9d0, 1, 0xd1e4);
constexpr auto kTcpSlots = two_wide_two_narrow(0xdb40, 0xd340);
constexpr auto kTccSlots = two_wide_two_narrow(0xdb80, 0xd380);
constexpr auto kGl2cSlots = evenly<4>(0xdb80, 2, 0xd380);
constexpr auto kGl1aSlots = evenly<4>(0xddc0, 2, 0xd5c0);
constexpr auto kGl1cSlots = evenly<4>(0xdba0, 2, 0xd3a0);
constexpr auto kOlderGl1aSlots = one_wide_three_narrow(0xddc0, 0xd5c0);
constexpr auto kOlderGl1cSlots = one_wide_three_narrow(0xdba0, 0xd3a0);
constexpr auto kChaSlots = evenly<4>(0xdde0, 2, 0xd600);
constexpr auto kChcSlots = evenly<4>(0xdbc0, 2, 0xd3c0);

constexpr uint32_t kAllArrays = 1U << 29;
constexpr uint32_t kAllInstances = 1U << 30;
constexpr uint32_t kAllEngines = 1U << 31;

Place extent_of(BlockKind kind, const Board& board) {
  const Place wgps = {.se = board.engines, .sa = board.arrays, .wgp = board.cus_per_array / 2};
  switch (kind) {
    case kSq:
      return board.generation().sq_per_wgp ? wgps : Place{.se = board.engines};
    case kSqg:
      return {.se = board.engines};
    case kTa:
    case kTcp:
      if (!board.rdna()) return {.se = board.engines, .instance = 16};
      return {.se = wgps.se, .sa = wgps.sa, .wgp = wgps.wgp, .instance = 2};
    case kL2:
      return {.instance = board.l2_channels};
    case kGl1a:
      return {.se = board.engines, .sa = board.arrays};
    case kGl1c:
      return {.se = board.engines, .sa = board.arrays, .instance = 4};
    case kChc:
      return {.instance = board.engines};
    default:
      return {};
  }
}

uint32_t id_bits(BlockKind kind, const Board& board) {
  if (kind == kGrbm) return 6;
  if (kind == kSq || kind == kSqg) return 9;
  if (kind == kTa) return board.chip.ta_id_bits;
  return kind == kTcp ? board.chip.tcp_id_bits : 10;
}

bool exists(const Place& place, const Place& extent, BlockKind kind, const Board& board) {
  const uint32_t cus = board.cu_mask(place.se, place.sa);
  if (extent.wgp > 0) return (cus >> (2 * place.wgp) & 1) != 0;
  if (extent.se > 0 && (board.fused_engines >> place.se & 1) != 0) return false;
  return (kind != kTa && kind != kTcp) || (cus >> place.instance & 1) != 0;
}

constexpr std::array kDimensions = {&Place::xcc, &Place::se, &Place::sa, &Place::wgp, &Place::instance};

}  // namespace

std::string_view block_name(BlockKind kind, const Board& board) {
  return kind == kL2 && !board.rdna() ? "TCC" : kNames[kind];
}

std::optional<BlockKind> block_named(std::string_view upper_case_name) {
  if (upper_case_name == "TCC") return kL2;
  const auto* found = std::ranges::find(kNames, upper_case_name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<BlockKind>(found - kNames.begin());
}

Block::Block(BlockKind block_kind, const Board& board, uint32_t xccs, std::span<const Slot> block_slots)
    : kind(block_kind),
      name(block_name(kind, board)),
      slots(block_slots),
      wide(kind != kSq || !board.generation().sq_per_wgp),
      select_bits(kind == kSq ? board.generation().sq_select_bits : 0),
      extent(extent_of(kind, board)),
      board_(&board) {
  extent.xcc = xccs;
  size_t positions = 1;
  for (const auto dimension : kDimensions) positions *= std::max(extent.*dimension, 1U);
  for (size_t at = 0; at < positions; ++at) {
    Place place;
    size_t rest = at;
    std::for_each(kDimensions.rbegin(), kDimensions.rend(), [&](const auto dimension) {
      place.*dimension = rest % std::max(extent.*dimension, 1U);
      rest /= std::max(extent.*dimension, 1U);
    });
    const bool present = exists(place, extent, kind, board);
    cell_at_position_.push_back(present ? cells.size() : kAbsent);
    if (present) cells.push_back(place);
  }
}

// Broadcast dimensions come back as kAll.
Place Block::decode(uint32_t xcc, uint32_t index) const {
  Place place = {.xcc = xcc,
                 .se = (index & kAllEngines) != 0 ? kAll : index >> 16 & 0xFF,
                 .sa = (index & kAllArrays) != 0 ? kAll : index >> 8 & 0xFF,
                 .wgp = kAll,
                 .instance = (index & kAllInstances) != 0 ? kAll : index & 0xFF};
  if (extent.wgp > 0 && place.instance != kAll) {
    place.wgp = place.instance >> 2;
    place.instance &= 3;
  }
  for (const auto dimension : kDimensions) {
    if (place.*dimension != kAll && place.*dimension >= std::max(extent.*dimension, 1U)) {
      reject("GRBM_GFX_INDEX {:#010x} names a unit that {} does not have", index, name);
    }
    if (extent.*dimension == 0) place.*dimension = 0;
  }
  return place;
}

size_t Block::position(const Place& place) const {
  size_t at = 0;
  for (const auto dimension : kDimensions) at = at * std::max(extent.*dimension, 1U) + place.*dimension;
  return at;
}

std::vector<size_t> Block::cells_at(uint32_t xcc, uint32_t index) const {
  const Place wanted = decode(xcc, index);
  std::vector<size_t> reached;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    const auto matches = [&](auto dimension) {
      return wanted.*dimension == kAll || wanted.*dimension == cells[cell].*dimension;
    };
    if (std::ranges::all_of(kDimensions, matches)) reached.push_back(cell);
  }
  if (reached.empty() && board_->rdna()) reject("GRBM_GFX_INDEX {:#010x} names a fused-off WGP of {}", index, name);
  return reached;
}

std::optional<size_t> Block::cell_at(uint32_t xcc, uint32_t index) const {
  const Place place = decode(xcc, index);
  if (std::ranges::any_of(kDimensions, [&](auto dimension) { return place.*dimension == kAll; })) {
    reject("a {} counter is read by broadcast (GRBM_GFX_INDEX {:#010x})", name, index);
  }
  const size_t cell = cell_at_position_[position(place)];
  if (cell != kAbsent) return cell;
  if (board_->rdna())
    reject("{} is read in a fused-off WGP (SE {}, SA {}, WGP {})", name, place.se, place.sa, place.wgp);
  return std::nullopt;
}

uint32_t Block::event_of(uint32_t select) const {
  const uint32_t id = select & ((1U << id_bits(kind, *board_)) - 1);
  if ((id | select_bits) != select) reject("{:#x} is no valid select value for {}", select, name);
  return id;
}

std::vector<Block> blocks_of(const Board& board, uint32_t xccs) {
  std::vector<Block> blocks;
  const auto add = [&](BlockKind kind, std::span<const Slot> slots) { blocks.emplace_back(kind, board, xccs, slots); };
  const Generation& generation = board.generation();
  const bool even = generation.has_sqg_and_ch;
  add(kGrbm, kGrbmSlots);
  add(kCpc, kCpcSlots);
  add(kCpf, kCpfSlots);
  add(kSq, generation.sq_per_wgp ? kWgpSqSlots : kEngineSqSlots);
  add(kTa, kTaSlots);
  add(kTcp, kTcpSlots);
  add(kL2, even ? kGl2cSlots : kTccSlots);
  if (generation.has_gl1) {
    add(kGl1a, even ? kGl1aSlots : kOlderGl1aSlots);
    add(kGl1c, even ? kGl1cSlots : kOlderGl1cSlots);
  }
  if (generation.has_sqg_and_ch) {
    add(kSqg, kSqgSlots);
    add(kCha, kChaSlots);
    add(kChc, kChcSlots);
  }
  return blocks;
}

}  // namespace emu
