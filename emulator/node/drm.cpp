#include <amdgpu_drm.h>
#include <sys/ioctl.h>

#include <bit>
#include <cmath>

#include "emulator/node/driver.h"
#include "emulator/node/readings.h"
#include "emulator/node/sysfs.h"

namespace emu {
namespace {

// By AMDGPU_CTX_STABLE_PSTATE_*.
constexpr std::array<std::string_view, 5> kLevels = {"auto", "profile_standard", "profile_min_sclk", "profile_min_mclk",
                                                     "profile_peak"};

drm_amdgpu_info_device device_info(const Board& board) {
  drm_amdgpu_info_device info{};
  info.device_id = board.device_id;
  info.pci_rev = board.revision;
  info.family = board.chip.drm_family;
  info.ids_flags = board.apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
  info.num_shader_engines = board.engines;
  info.num_shader_arrays_per_engine = board.arrays;
  info.gpu_counter_freq = kMillisecond / wire::kGpuTick;
  info.max_engine_clock = board.clock_mhz * 1000ULL;
  info.max_memory_clock = board.memory_mhz * 1000ULL;
  info.cu_active_number = board.cus_per_xcc() * board.xccs;
  info.virtual_address_offset = 0x10000;
  info.virtual_address_max = uint64_t{1} << 47;
  info.virtual_address_alignment = info.gart_page_size = 4096;
  info.vram_bit_width = board.memory_bits;
  info.wave_front_size = board.wave_size();
  info.num_cu_per_sh = board.cus_per_array;
  info.num_tcc_blocks = board.l2_channels + std::popcount(board.fused_l2_channels);
  info.tcc_disabled_mask = board.fused_l2_channels;
  for (uint32_t se = 0; se < board.engines; ++se) {
    for (uint32_t sa = 0; sa < board.arrays; ++sa)
      info.cu_bitmap[se % 4][sa + board.arrays * (se / 4)] = board.cu_mask(se, sa);
  }
  return info;
}

std::optional<uint32_t> sensor(Card& card, uint32_t type) {
  const Readings readings = take_readings(card);
  ++card.sensor_reads;
  switch (type) {
    case AMDGPU_INFO_SENSOR_GFX_SCLK:
      return readings.clock_mhz;
    case AMDGPU_INFO_SENSOR_GFX_MCLK:
      return readings.memory_mhz;
    case AMDGPU_INFO_SENSOR_GPU_TEMP:
      return readings.edge_celsius * 1000;
    case AMDGPU_INFO_SENSOR_GPU_LOAD:
      return readings.busy_percent;
    case AMDGPU_INFO_SENSOR_GPU_AVG_POWER:
      return std::lround(readings.watts);
    default:
      return std::nullopt;
  }
}

int query(Call& call, Card& card, const drm_amdgpu_info& request) {
  const auto answer = [&](const auto& value) {
    call.array = wire::bytes_of(value);
    return 0;
  };
  switch (request.query) {
    case AMDGPU_INFO_ACCEL_WORKING:
      return answer(uint32_t{1});
    case AMDGPU_INFO_DEV_INFO:
      return answer(device_info(card.board));
    case AMDGPU_INFO_READ_MMR_REG:
      return answer(uint32_t{0});
    case AMDGPU_INFO_VRAM_LOST_COUNTER:
      return answer(card.resets);
    case AMDGPU_INFO_SENSOR: {
      const auto value = sensor(card, request.sensor_info.type);
      return value ? answer(*value) : EINVAL;
    }
    default:
      return EINVAL;
  }
}

void release_power_state(Node& node, Card& card) {
  card.power_state_owner.reset();
  set_performance_level(node, card, card.level_before_owner);
}

int set_power_state(Node& node, Card& card, Card::Context context, uint32_t state) {
  if (state >= kLevels.size()) return EINVAL;
  if (card.power_state_owner && card.power_state_owner != context) return EBUSY;
  if (!card.power_state_owner) card.level_before_owner = performance_level(node, card);
  card.power_state_owner = state == AMDGPU_CTX_STABLE_PSTATE_NONE ? std::nullopt : std::optional(context);
  set_performance_level(node, card, kLevels[state]);
  return 0;
}

int context_operation(Call& call, Card& card, drm_amdgpu_ctx& args) {
  const drm_amdgpu_ctx_in in = args.in;
  const Card::Context context{call.process.id, in.ctx_id};
  if (in.op != AMDGPU_CTX_OP_ALLOC_CTX && (in.ctx_id == 0 || in.ctx_id > call.process.contexts)) return EINVAL;
  switch (in.op) {
    case AMDGPU_CTX_OP_ALLOC_CTX:
      args.out.alloc.ctx_id = ++call.process.contexts;
      return 0;
    case AMDGPU_CTX_OP_FREE_CTX:
      if (card.power_state_owner == context) release_power_state(call.node, card);
      return 0;
    case AMDGPU_CTX_OP_SET_STABLE_PSTATE:
      return set_power_state(call.node, card, context, in.flags);
    default:
      return EINVAL;
  }
}

}  // namespace

int drm_ioctl(Call& call) {
  const auto device = call.node.device_with(&Device::render_minor, call.ioctl.render_minor);
  if (!device) return ENODEV;
  Card& card = device->card;
  card.touch();
  switch (_IOC_NR(call.ioctl.command)) {
    case _IOC_NR(DRM_IOCTL_AMDGPU_INFO):
      return query(call, card, wire::value_of<drm_amdgpu_info>(call.argument));
    case _IOC_NR(DRM_IOCTL_AMDGPU_CTX):
      return call.with<drm_amdgpu_ctx>([&](auto& args) { return context_operation(call, card, args); });
    default:
      return EINVAL;
  }
}

void release_power_states(Node& node, const Process& process) {
  for (Card& card : node.cards) {
    if (card.power_state_owner && card.power_state_owner->process == process.id) release_power_state(node, card);
  }
}

}  // namespace emu
