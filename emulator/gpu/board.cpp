#include "emulator/gpu/board.h"

#include <array>

namespace emu {
namespace {

// Which units are fused off differs from chip to chip; these leave gaps in the numbering on purpose.
constexpr FusedUnit kRx9070Fused[] = {{0, 1, 3}, {1, 0, 1}, {2, 1, 0}, {3, 0, 2}};
constexpr FusedUnit kMi50Fused[] = {{0, 0, 15}, {1, 0, 3}, {2, 0, 8}, {3, 0, 0}};
constexpr FusedUnit kEightEngineFused[] = {{0, 0, 13}, {1, 0, 2}, {2, 0, 7},  {3, 0, 0},
                                           {4, 0, 11}, {5, 0, 5}, {6, 0, 13}, {7, 0, 9}};
constexpr FusedUnit kMi300Fused[] = {{1, 0, 4}, {3, 0, 9}};
constexpr FusedUnit kMi355Fused[] = {{0, 0, 8}, {1, 0, 2}, {2, 0, 0}, {3, 0, 5}};

using enum MetricsRevision;

// clang-format off
constexpr Board kBoards[] = {
  // name       model                    target    version device  rev   XCC SE SA CU  fused              L2  MHz   memory      MiB     proc idle cap metrics
  {"rx9070xt", "AMD Radeon RX 9070 XT", kGfx1201, 120001, 0x7550, 0xC0, 1,  4, 2, 8,  {},                32, 2400, 1258, 256,  16304,  8,  20,  304, k1_3},
  {"rx9070",   "AMD Radeon RX 9070",    kGfx1201, 120001, 0x7550, 0xC3, 1,  4, 2, 8,  kRx9070Fused,      32, 2070, 1258, 256,  16304,  8,  18,  245, k1_3},
  {"rx9060xt", "AMD Radeon RX 9060 XT", kGfx1200, 120000, 0x7590, 0xC0, 1,  2, 2, 8,  {},                16, 2530, 1258, 128,  16304,  8,  12,  160, k1_3},
  {"vega64",   "Radeon RX Vega 64",     kGfx900,  90000,  0x687F, 0xC1, 1,  4, 1, 16, {},                16, 1546, 945,  2048, 8176,   8,  15,  295, kNone},
  {"mi50",     "AMD Instinct MI50",     kGfx906,  90006,  0x66A1, 0x02, 1,  4, 1, 16, kMi50Fused,        16, 1725, 1000, 4096, 16368,  8,  20,  300, k1_0},
  {"mi100",    "AMD Instinct MI100",    kGfx908,  90008,  0x738C, 0x01, 1,  8, 1, 16, kEightEngineFused, 32, 1502, 1200, 4096, 32752,  13, 35,  300, k1_3},
  {"mi210",    "AMD Instinct MI210",    kGfx90a,  90010,  0x740F, 0x02, 1,  8, 1, 14, kEightEngineFused, 32, 1700, 1600, 4096, 65520,  13, 42,  300, k1_3},
  {"mi300x",   "AMD Instinct MI300X",   kGfx942,  90402,  0x74A1, 0x00, 8,  4, 1, 10, kMi300Fused,       16, 2100, 1300, 8192, 196592, 13, 130, 750, k1_5},
  {"mi355x",   "AMD Instinct MI355X",   kGfx950,  90500,  0x75A3, 0x00, 8,  4, 1, 9,  kMi355Fused,       16, 2400, 2000, 8192, 294896, 13, 240, 1400, k1_7},
};
// clang-format on

}  // namespace

std::string_view target_name(Target target) {
  constexpr std::array kNames = {"gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1200", "gfx1201"};
  return kNames[target];
}

uint32_t Board::cu_mask(uint32_t se, uint32_t sa) const {
  uint32_t mask = (1U << cus_per_array) - 1;
  for (const FusedUnit& off : fused) {
    if (off.se == se && off.sa == sa) mask &= ~(gfx12() ? 3U << (2 * off.unit) : 1U << off.unit);
  }
  return mask;
}

uint32_t Board::cus_per_xcc() const {
  return engines * arrays * cus_per_array - static_cast<uint32_t>(fused.size()) * (gfx12() ? 2 : 1);
}

std::span<const Board> boards() { return kBoards; }

}  // namespace emu
