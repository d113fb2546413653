// Offsets and ids follow the gpu_metrics_v* structs and amdgpu_metrics_attr_id in the driver's
// drivers/gpu/drm/amd/include/kgd_pp_interface.h, as of ROCm/amdgpu 0ba1f7a8.
#include "collector/sources/sensors/gpu_metrics_layouts.h"

#include <algorithm>
#include <array>
#include <utility>

namespace wavemeter::sensors {
namespace {

using enum Field;

template <size_t... Sizes>
constexpr auto join(const std::array<Slot, Sizes>&... parts) {
  std::array<Slot, (Sizes + ...)> whole;
  auto end = whole.begin();
  ((end = std::ranges::copy(parts, end).out), ...);
  return whole;
}

// Fields of one width and count that follow each other from `offset`.
template <typename... Fields>
constexpr auto run(int offset, int width, int count, Fields... fields) {
  std::array<Slot, sizeof...(fields)> slots = {Slot{fields}...};
  for (Slot& slot : slots) {
    slot = {slot.field, static_cast<uint16_t>(offset), static_cast<uint8_t>(width), static_cast<uint16_t>(count)};
    offset += width * count;
  }
  return slots;
}
constexpr auto u8(int offset, auto... fields) { return run(offset, 1, 1, fields...); }
constexpr auto u16(int offset, auto... fields) { return run(offset, 2, 1, fields...); }
constexpr auto u32(int offset, auto... fields) { return run(offset, 4, 1, fields...); }
constexpr auto u64(int offset, auto... fields) { return run(offset, 8, 1, fields...); }

// 1.0 to 1.3: Vega 20, MI100, MI200 and Radeon.
constexpr auto discrete(int offset) {
  return join(u16(offset, kEdgeTemperature, kHotspotTemperature, kMemoryTemperature, kGfxRegulatorTemperature,
                  kSocRegulatorTemperature, kMemoryRegulatorTemperature, kGfxActivity, kMemoryActivity, kVideoActivity,
                  kAverageWatts),
              u16(54, kGfxClock, kSocClock, kMemoryClock, kVideoClock, kDecoderClock), u16(72, kFanRpm));
}
constexpr auto kV10 = join(discrete(16), u32(36, kEnergy), u32(68, kChipThrottleBits), u8(74, kPcieLanes, kPcieSpeed));
constexpr auto kV11 =
    join(discrete(4), u64(24, kEnergy), u16(74, kPcieLanes, kPcieSpeed), run(88, 2, 4, kHbmTemperature));
constexpr auto kV13 = join(kV11, u16(104, kSocVoltage, kGfxVoltage, kMemoryVoltage), u64(112, kThrottleBits));

// 1.4 to 1.8: MI300 and later. The throttle_status of 1.4 and 1.5 is left out: the driver sets it to 0.
struct InstinctOffsets {
  int energy, link, recoveries, xgmi, clocks;
};
constexpr auto instinct(InstinctOffsets at) {
  return join(u16(4, kHotspotTemperature, kMemoryTemperature, kSocRegulatorTemperature, kCurrentWatts, kGfxActivity,
                  kMemoryActivity),
              u64(at.energy, kEnergy), u16(at.link, kPcieLanes, kPcieSpeed),
              u64(at.recoveries - 8, kPcieMegabits, kPcieRecoveries, kPcieReplays, kPcieReplayRollovers),
              run(at.xgmi, 8, 8, kXgmiReadKibibytes, kXgmiWriteKibibytes), run(at.clocks, 2, 8, kGfxClock),
              run(at.clocks + 16, 2, 4, kSocClock, kVideoClock, kDecoderClock), u16(at.clocks + 40, kMemoryClock));
}
constexpr auto naks(int offset) { return u32(offset, kPcieNaksSent, kPcieNaksReceived); }
constexpr auto residencies(int offset) {
  return u32(offset, kCycles, kProchotCycles, kPowerLimitCycles, kCoreThermalCycles, kRegulatorThermalCycles,
             kMemoryThermalCycles);
}
constexpr auto partitions(int offset, int stride, int video_offset) {
  constexpr size_t kPartitions = 8;
  std::array<Slot, 2 * kPartitions> slots;
  for (size_t partition = 0; partition < kPartitions; ++partition, offset += stride) {
    slots.at(partition) = run(offset, 4, kXccsPerPartitionSlot, kPartitionXccActivity).front();
    slots.at(partition).first_index = static_cast<uint16_t>(partition * kXccsPerPartitionSlot);
    slots.at(kPartitions + partition) = run(offset + video_offset, 2, 4, kVideoActivity).front();
  }
  return slots;
}
constexpr auto kV14 = join(instinct({.energy = 24, .link = 48, .recoveries = 80, .xgmi = 104, .clocks = 240}),
                           run(16, 2, 4, kVideoActivity));
constexpr auto kV15 = join(instinct({.energy = 88, .link = 112, .recoveries = 144, .xgmi = 176, .clocks = 312}),
                           run(16, 2, 4, kVideoActivity), naks(168));
constexpr auto kV16 = join(instinct({.energy = 16, .link = 60, .recoveries = 96, .xgmi = 128, .clocks = 264}),
                           residencies(32), naks(120), partitions(312, 168, 96));
constexpr auto kFromV17 = join(instinct({.energy = 24, .link = 68, .recoveries = 104, .xgmi = 136, .clocks = 296}),
                               residencies(40), naks(128), run(264, 2, 8, kXgmiLinkStatus));
constexpr auto kV17 = join(kFromV17, partitions(344, 232, 96));
constexpr auto kV18 = join(kFromV17, partitions(344, 440, 112));

// 2.x and 3.0: APUs. The "GFX power" of 2.x is left out: it is that of a rail which may feed the CPU cores too.
constexpr auto apu(int temperatures, int power) {
  return join(
      u16(temperatures, kApuGfxTemperature, kApuSocTemperature),
      u16(temperatures + 24, kApuGfxActivity, kApuVideoActivity), u16(power, kApuPower),
      u16(power + 24, kAverageGfxClock, kAverageSocClock, kAverageMemoryClock, kAverageFabricClock, kAverageVideoClock,
          kAverageDecoderClock, kGfxClock, kSocClock, kMemoryClock, kFabricClock, kVideoClock, kDecoderClock));
}
constexpr auto kV20 = apu(16, 44);
constexpr auto kV21 = apu(4, 40);
constexpr auto kV22 = join(kV21, u64(120, kThrottleBits));
constexpr auto kV30 = join(u16(4, kApuGfxTemperature, kApuSocTemperature), u16(42, kGfxActivity, kApuVideoActivity),
                           u32(112, kApuPower), u32(124, kGfxMilliwatts), u32(132, kCpuMilliwatts),
                           u16(174, kGfxClock, kSocClock), u16(182, kFabricClock, kVideoClock, kMemoryClock),
                           u32(228, kProchotCycles), run(232, 4, 3, kPowerLimitCycles, kCoreThermalCycles));

struct Revision {
  uint8_t format;
  uint8_t content;
  std::span<const Slot> slots;
};
constexpr Revision kRevisions[] = {
    {1, 0, kV10}, {1, 1, kV11}, {1, 2, kV11}, {1, 3, kV13}, {1, 4, kV14}, {1, 5, kV15}, {1, 6, kV16}, {1, 7, kV17},
    {1, 8, kV18}, {2, 0, kV20}, {2, 1, kV21}, {2, 2, kV22}, {2, 3, kV22}, {2, 4, kV22}, {3, 0, kV30},
};

constexpr std::pair<uint32_t, Field> kAttributes[] = {
    {0, kHotspotTemperature},
    {1, kMemoryTemperature},
    {2, kSocRegulatorTemperature},
    {3, kCurrentWatts},
    {4, kGfxActivity},
    {5, kMemoryActivity},
    {7, kEnergy},
    {9, kCycles},
    {10, kProchotCycles},
    {11, kPowerLimitCycles},
    {12, kCoreThermalCycles},
    {13, kRegulatorThermalCycles},
    {14, kMemoryThermalCycles},
    {16, kPcieLanes},
    {17, kPcieSpeed},
    {23, kPcieMegabits},
    {24, kPcieRecoveries},
    {25, kPcieReplays},
    {26, kPcieReplayRollovers},
    {27, kPcieNaksSent},
    {28, kPcieNaksReceived},
    {29, kXgmiReadKibibytes},
    {30, kXgmiWriteKibibytes},
    {31, kXgmiLinkStatus},
    {33, kGfxClock},
    {34, kSocClock},
    {35, kVideoClock},
    {36, kDecoderClock},
    {37, kMemoryClock},
    {40, kXccActivity},
    {42, kVideoActivity},
    {48, kHbmTemperature},
};

}  // namespace

std::span<const Slot> fixed_layout(uint8_t format, uint8_t content) {
  for (const Revision& revision : kRevisions) {
    if (revision.format == format && revision.content == content) return revision.slots;
  }
  return {};
}

std::optional<Field> field_of_attribute(uint32_t id) {
  for (const auto& [known, field] : kAttributes) {
    if (known == id) return field;
  }
  return std::nullopt;
}

}  // namespace wavemeter::sensors
