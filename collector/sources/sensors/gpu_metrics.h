#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

// The driver's gpu_metrics file: a binary table that the firmware fills.
namespace wavemeter::sensors {

enum class Field : uint8_t {
  // Degrees Celsius.
  kEdgeTemperature,
  kHotspotTemperature,
  kMemoryTemperature,
  kGfxRegulatorTemperature,
  kSocRegulatorTemperature,
  kMemoryRegulatorTemperature,
  kHbmTemperature,
  // Hundredths of a degree.
  kApuGfxTemperature,
  kApuSocTemperature,
  // Per cent.
  kGfxActivity,
  kMemoryActivity,
  kVideoActivity,
  kXccActivity,           // by XCC of the socket
  kPartitionXccActivity,  // at partition * kXccsPerPartitionSlot + XCC of the partition
  // In units that differ from APU to APU; see apu_units.h.
  kApuGfxActivity,
  kApuVideoActivity,
  kApuPower,
  kAverageWatts,
  kCurrentWatts,
  kGfxMilliwatts,
  kCpuMilliwatts,
  kEnergy,
  // Megahertz.
  kGfxClock,
  kSocClock,
  kMemoryClock,
  kFabricClock,
  kVideoClock,
  kDecoderClock,
  kAverageGfxClock,
  kAverageSocClock,
  kAverageMemoryClock,
  kAverageFabricClock,
  kAverageVideoClock,
  kAverageDecoderClock,
  kFanRpm,
  // Millivolts.
  kGfxVoltage,
  kSocVoltage,
  kMemoryVoltage,
  kChipThrottleBits,  // each chip has its own meanings
  kThrottleBits,      // SMU_THROTTLER_*_BIT
  // Firmware cycles: all of them, and those spent throttled.
  kCycles,
  kProchotCycles,
  kPowerLimitCycles,
  kCoreThermalCycles,
  kRegulatorThermalCycles,
  kMemoryThermalCycles,
  kPcieLanes,
  kPcieSpeed,     // tenths of a GT/s
  kPcieMegabits,  // a second, as amd-smi takes it
  kPcieRecoveries,
  kPcieReplays,
  kPcieReplayRollovers,
  kPcieNaksSent,
  kPcieNaksReceived,
  kXgmiReadKibibytes,
  kXgmiWriteKibibytes,
  kXgmiLinkStatus,
};

inline constexpr uint16_t kXccsPerPartitionSlot = 8;

struct GpuMetrics {
  struct Value {
    Field field{};
    uint16_t index = 0;
    uint64_t raw = 0;
  };

  uint8_t format = 0;
  uint8_t content = 0;
  std::vector<Value> values;  // without those that are all ones, which means absent

  // The field's first instance.
  std::optional<uint64_t> find(Field field) const;
};

struct GpuMetricsFault {
  std::string_view reason;  // short_file, unknown_revision or malformed
  std::string detail;
};

tl::expected<GpuMetrics, GpuMetricsFault> parse_gpu_metrics(std::string_view bytes);

}  // namespace wavemeter::sensors
