#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// Every fact that differs between chips. Nothing here is shared with the product's own tables.
namespace emu {

struct Generation {
  // Counters.
  bool sq_per_wgp = false;  // with 32-bit cells; otherwise per SE, with 64
  bool has_gl1 = false;
  bool has_sqg_and_ch = false;  // and L1 and L2 select registers that are evenly spaced
  uint32_t sq_select_bits = 0;
  std::span<const uint32_t> own_controls;  // registers that a stream may write, and whose effects are not modelled
  uint32_t copy_control = 0;               // 32 bits from a register to memory
  uint32_t acquire_dwords = 7;
  bool read_overwrites_first_cell = false;
  bool counts_every_queue = false;  // otherwise SQ sees those for which the profiler ioctl has turned counting on
  bool gates_perfmon_clock = false;

  // The driver.
  bool rdna = false;  // WGPs, waves of 32, GFXOFF, and neither XCCs nor cu_occupancy
  uint32_t queue_slots = 0;
  uint32_t most_control_stack_bytes = ~0U;
};

enum class EventColumn : uint8_t {
  kGfx900,
  kGfx906,
  kGfx908,
  kGfx90a,
  kGfx942,
  kGfx950,
  kGfx10,
  kGfx11,
  kGfx12,
  kCount
};

// Those that the project's scripts fetch, oldest first.
enum class Rocr : uint8_t { kPinned, kUnstable, kExperimental };

struct Chip {
  std::string_view name;
  uint32_t version;
  uint32_t elf_machine;  // in the flags of its code objects
  const Generation& generation;
  EventColumn events;
  uint32_t drm_family;
  uint32_t capability;
  uint32_t cp_firmware;
  uint32_t first_sound_cp_firmware = 0;
  uint32_t waves_per_simd = 16;
  uint32_t vgpr_kib = 256;  // of a CU, as is the LDS
  uint32_t lds_kib = 64;
  uint32_t ta_id_bits = 10;
  uint32_t tcp_id_bits = 10;
  uint32_t pcie_speed = 160;  // in tenths of GT/s
  uint32_t energy_bits = 0;   // of the firmware's accumulator; 0 where there is none
  bool reports_hbm_stacks = false;
  bool radeon = true;
  bool mi300_or_later = false;
  bool bubble_counts_reads = false;  // TCC_BUBBLE stands for 128-byte reads
  Rocr rocr = Rocr::kPinned;         // the oldest that works
};

extern const Chip kGfx900, kGfx906, kGfx908, kGfx90a, kGfx942, kGfx950;
extern const Chip kGfx1030, kGfx1100, kGfx1101, kGfx1103, kGfx1151, kGfx1200, kGfx1201;

}  // namespace emu
