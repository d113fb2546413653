#include "emulator/gpu/board.h"

#include <algorithm>
#include <bit>

namespace emu {
namespace {

// Which units are fused off differs from chip to chip; these leave gaps in the numbering on purpose.
constexpr FusedUnit kRx9070Fused[] = {{0, 1, 3}, {1, 0, 1}, {2, 1, 0}, {3, 0, 2}};
constexpr FusedUnit kRx7700Fused[] = {{0, 0, 2}, {1, 1, 2}, {2, 0, 2}};
constexpr FusedUnit kMi50Fused[] = {{0, 0, 15}, {1, 0, 3}, {2, 0, 8}, {3, 0, 0}};
constexpr FusedUnit kEightEngineFused[] = {{0, 0, 13}, {1, 0, 2}, {2, 0, 7},  {3, 0, 0},
                                           {4, 0, 11}, {5, 0, 5}, {6, 0, 13}, {7, 0, 9}};
constexpr FusedUnit kMi300Fused[] = {{1, 0, 4}, {3, 0, 9}};
constexpr FusedUnit kMi355Fused[] = {{0, 0, 8}, {1, 0, 2}, {2, 0, 0}, {3, 0, 5}};

using enum MetricsRevision;

// clang-format off
constexpr Board kBoards[] = {
  // name       model                    chip      device  rev   XCC SE SA CU  fused              L2  MHz   memory      MiB     proc idle cap metrics
  {"rx9070xt", "AMD Radeon RX 9070 XT", kGfx1201, 0x7550, 0xC0, 1,  4, 2, 8,  {},                32, 2400, 1258, 256,  16304,  8,  20,  304, k1_3},
  {"rx9070",   "AMD Radeon RX 9070",    kGfx1201, 0x7550, 0xC3, 1,  4, 2, 8,  kRx9070Fused,      32, 2070, 1258, 256,  16304,  8,  18,  245, k1_3},
  {"rx9060xt", "AMD Radeon RX 9060 XT", kGfx1200, 0x7590, 0xC0, 1,  2, 2, 8,  {},                16, 2530, 1258, 128,  16304,  8,  12,  160, k1_3},
  {"rx7900xtx", "Radeon RX 7900 XTX",   kGfx1100, 0x744C, 0xC8, 1,  6, 2, 8,  {},                24, 2371, 1249, 384,  24560,  8,  22,  339, k1_3},
  {"rx7700xt", "AMD Radeon RX 7700 XT", kGfx1101, 0x747E, 0xFF, 1,  3, 2, 10, kRx7700Fused,      12, 2226, 1124, 192,  12272,  8,  14,  200, k1_3, false, 0, 0x00F0},
  {"rx6900xt", "AMD Radeon RX 6900 XT", kGfx1030, 0x73BF, 0xC0, 1,  4, 2, 10, {},                16, 2250, 1000, 256,  16368,  8,  10,  255, k1_3},
  {"rx6800",   "AMD Radeon RX 6800",    kGfx1030, 0x73BF, 0xC3, 1,  4, 2, 10, {},                16, 2105, 1000, 256,  16368,  8,  9,   203, k1_3, false, 0b0010},
  {"780m",     "AMD Radeon 780M",       kGfx1103, 0x15BF, 0xC4, 1,  1, 2, 6,  {},                4,  2700, 2800, 128,  512,    8,  5,   54,  k2_1, true},
  {"strix-halo", "AMD Radeon 8060S",    kGfx1151, 0x1586, 0xC1, 1,  2, 2, 10, {},                8,  2900, 1000, 256,  512,    8,  9,   120, k3_0, true},
  {"vega64",   "Radeon RX Vega 64",     kGfx900,  0x687F, 0xC1, 1,  4, 1, 16, {},                16, 1546, 945,  2048, 8176,   8,  15,  295, kNone},
  {"mi50",     "AMD Instinct MI50",     kGfx906,  0x66A1, 0x02, 1,  4, 1, 16, kMi50Fused,        16, 1725, 1000, 4096, 16368,  8,  20,  300, k1_0},
  {"mi100",    "AMD Instinct MI100",    kGfx908,  0x738C, 0x01, 1,  8, 1, 16, kEightEngineFused, 32, 1502, 1200, 4096, 32752,  13, 35,  300, k1_3},
  {"mi210",    "AMD Instinct MI210",    kGfx90a,  0x740F, 0x02, 1,  8, 1, 14, kEightEngineFused, 32, 1700, 1600, 4096, 65520,  13, 42,  300, k1_3},
  {"mi300x",   "AMD Instinct MI300X",   kGfx942,  0x74A1, 0x00, 8,  4, 1, 10, kMi300Fused,       16, 2100, 1300, 8192, 196592, 13, 130, 750, k1_5},
  {"mi355x",   "AMD Instinct MI355X",   kGfx950,  0x75A3, 0x00, 8,  4, 1, 9,  kMi355Fused,       16, 2400, 2000, 8192, 294896, 13, 240, 1400, k1_7},
};
// clang-format on

constexpr uint32_t whole_pages(uint32_t bytes) { return (bytes + 4095) / 4096 * 4096; }

}  // namespace

uint32_t Board::cu_mask(uint32_t se, uint32_t sa) const {
  if ((fused_engines >> se & 1) != 0) return 0;
  uint32_t mask = (1U << cus_per_array) - 1;
  for (const FusedUnit& off : fused) {
    if (off.se == se && off.sa == sa) mask &= ~(rdna() ? 3U << (2 * off.unit) : 1U << off.unit);
  }
  return mask;
}

uint32_t Board::cus_per_xcc() const {
  uint32_t cus = 0;
  for (uint32_t array = 0; array < engines * arrays; ++array)
    cus += std::popcount(cu_mask(array / arrays, array % arrays));
  return cus;
}

// Both as Linux's kfd_queue.c has them.
uint32_t Board::control_stack_bytes() const {
  constexpr uint32_t kHeaderBytes = 48;
  const uint32_t waves = rdna() ? cus_per_xcc() * 32 : std::min(cus_per_xcc() * 40, engines * 512);
  return std::min(whole_pages(kHeaderBytes + waves * (rdna() ? 12 : 8)), generation().most_control_stack_bytes);
}

uint32_t Board::save_area_bytes() const {
  constexpr uint32_t kScalarAndHardwareKib = 20;
  return control_stack_bytes() + cus_per_xcc() * (chip.vgpr_kib + chip.lds_kib + kScalarAndHardwareKib) * 1024;
}

std::span<const Board> boards() { return kBoards; }

}  // namespace emu
