#include "emulator/gpu/chip.h"

namespace emu {
namespace {

constexpr uint32_t kSqgCtrl = 0xd9d8;
constexpr uint32_t kSqMask = 0xd9e1;
constexpr uint32_t kSqCtrl2 = 0xd9e2;
constexpr uint32_t kRlcPerfmonClkCntl = 0xdcbf;
constexpr uint32_t kGfx9Controls[] = {kSqMask, kRlcPerfmonClkCntl};
constexpr uint32_t kGfx11Controls[] = {kSqCtrl2};
constexpr uint32_t kGfx12Controls[] = {kSqgCtrl, kSqCtrl2};

constexpr Generation kGfx9 = {.sq_select_bits = 0x0F0FF000,  // all SIMDs, banks and clients
                              .own_controls = kGfx9Controls,
                              .copy_control = 0x02002500,
                              .acquire_dwords = 6,
                              .queue_slots = 24};
constexpr Generation kGfx10 = {.has_gl1 = true,
                               .sq_select_bits = 0xF000,
                               .copy_control = 0x200,
                               .read_overwrites_first_cell = true,
                               .rdna = true,
                               .queue_slots = 8,
                               .most_control_stack_bytes = 0x7000};
constexpr Generation kGfx11 = {.sq_per_wgp = true,
                               .has_gl1 = true,
                               .own_controls = kGfx11Controls,
                               .copy_control = 0x200,
                               .counts_every_queue = true,
                               .gates_perfmon_clock = true,
                               .rdna = true,
                               .queue_slots = 8};
constexpr Generation kGfx12 = {.sq_per_wgp = true,
                               .has_gl1 = true,
                               .has_sqg_and_ch = true,
                               .own_controls = kGfx12Controls,
                               .copy_control = 0x06006200,
                               .counts_every_queue = true,
                               .gates_perfmon_clock = true,
                               .rdna = true,
                               .queue_slots = 4};

constexpr uint32_t kVegaCapability = 671588992;
constexpr uint32_t kInstinctCapability = 746037888;
constexpr uint32_t kRdnaCapability = 1752408704;

}  // namespace

// clang-format off
constexpr Chip kGfx900 = {
    .name = "gfx900", .version = 90000, .elf_machine = 0x2c,
    .generation = kGfx9, .events = EventColumn::kGfx900, .drm_family = 141,
    .capability = kVegaCapability, .cp_firmware = 469, .waves_per_simd = 10, .ta_id_bits = 8, .pcie_speed = 80};
constexpr Chip kGfx906 = {
    .name = "gfx906", .version = 90006, .elf_machine = 0x2f,
    .generation = kGfx9, .events = EventColumn::kGfx906, .drm_family = 141,
    .capability = kInstinctCapability, .cp_firmware = 469, .waves_per_simd = 10, .ta_id_bits = 8, .radeon = false};
constexpr Chip kGfx908 = {
    .name = "gfx908", .version = 90008, .elf_machine = 0x30,
    .generation = kGfx9, .events = EventColumn::kGfx908, .drm_family = 141,
    .capability = kInstinctCapability, .cp_firmware = 166, .waves_per_simd = 10, .vgpr_kib = 512, .ta_id_bits = 8,
    .energy_bits = 32, .radeon = false};
constexpr Chip kGfx90a = {
    .name = "gfx90a", .version = 90010, .elf_machine = 0x3f,
    .generation = kGfx9, .events = EventColumn::kGfx90a, .drm_family = 141,
    .capability = kInstinctCapability, .cp_firmware = 166, .waves_per_simd = 8, .vgpr_kib = 512, .ta_id_bits = 8,
    .energy_bits = 64, .reports_hbm_stacks = true, .radeon = false};
constexpr Chip kGfx942 = {
    .name = "gfx942", .version = 90402, .elf_machine = 0x4c,
    .generation = kGfx9, .events = EventColumn::kGfx942, .drm_family = 141,
    .capability = kInstinctCapability, .cp_firmware = 186, .first_sound_cp_firmware = 186, .waves_per_simd = 8,
    .vgpr_kib = 512, .ta_id_bits = 7, .tcp_id_bits = 7, .pcie_speed = 320, .energy_bits = 64, .radeon = false,
    .mi300_or_later = true, .bubble_counts_reads = true};
constexpr Chip kGfx950 = {
    .name = "gfx950", .version = 90500, .elf_machine = 0x4f,
    .generation = kGfx9, .events = EventColumn::kGfx950, .drm_family = 141,
    .capability = kInstinctCapability, .cp_firmware = 166, .waves_per_simd = 8, .vgpr_kib = 512, .lds_kib = 160,
    .ta_id_bits = 7, .tcp_id_bits = 7, .pcie_speed = 320, .energy_bits = 64, .radeon = false, .mi300_or_later = true,
    .rocr = Rocr::kUnstable};
constexpr Chip kGfx1030 = {
    .name = "gfx1030", .version = 100300, .elf_machine = 0x36,
    .generation = kGfx10, .events = EventColumn::kGfx10, .drm_family = 143,
    .capability = kRdnaCapability, .cp_firmware = 120};
constexpr Chip kGfx1100 = {
    .name = "gfx1100", .version = 110000, .elf_machine = 0x41,
    .generation = kGfx11, .events = EventColumn::kGfx11, .drm_family = 145,
    .capability = kRdnaCapability, .cp_firmware = 2280, .vgpr_kib = 384};
constexpr Chip kGfx1101 = {
    .name = "gfx1101", .version = 110001, .elf_machine = 0x46,
    .generation = kGfx11, .events = EventColumn::kGfx11, .drm_family = 145,
    .capability = kRdnaCapability, .cp_firmware = 2280, .vgpr_kib = 384};
constexpr Chip kGfx1103 = {
    .name = "gfx1103", .version = 110003, .elf_machine = 0x44,
    .generation = kGfx11, .events = EventColumn::kGfx11, .drm_family = 148,
    .capability = kRdnaCapability, .cp_firmware = 40};
constexpr Chip kGfx1151 = {
    .name = "gfx1151", .version = 110501, .elf_machine = 0x4a,
    .generation = kGfx11, .events = EventColumn::kGfx11, .drm_family = 150,
    .capability = kRdnaCapability, .cp_firmware = 29, .vgpr_kib = 384, .rocr = Rocr::kExperimental};
constexpr Chip kGfx1200 = {
    .name = "gfx1200", .version = 120000, .elf_machine = 0x48,
    .generation = kGfx12, .events = EventColumn::kGfx12, .drm_family = 152,
    .capability = kRdnaCapability, .cp_firmware = 3290, .vgpr_kib = 384, .pcie_speed = 320};
constexpr Chip kGfx1201 = {
    .name = "gfx1201", .version = 120001, .elf_machine = 0x4e,
    .generation = kGfx12, .events = EventColumn::kGfx12, .drm_family = 152,
    .capability = kRdnaCapability, .cp_firmware = 3290, .vgpr_kib = 384, .pcie_speed = 320};
// clang-format on

}  // namespace emu
