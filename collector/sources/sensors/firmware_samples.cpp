#include "collector/sources/sensors/firmware_samples.h"

#include <algorithm>
#include <string>

#include "collector/sources/sensors/sample_list.h"

namespace wavemeter::sensors {
namespace {

enum class Instances { kMean, kEach };

// A value is raw * multiplier / divisor. With kEach, an instance's number follows the name.
struct Conversion {
  Field field;
  Quantity quantity;
  std::string_view name = {};
  double multiplier = 1;
  double divisor = 1;
  Instances instances = Instances::kMean;
  std::string_view detail = {};
};

constexpr Conversion kConversions[] = {
    {Field::kEdgeTemperature, Quantity::kTemperature, "edge"},
    {Field::kHotspotTemperature, Quantity::kTemperature, "junction"},
    {Field::kMemoryTemperature, Quantity::kTemperature, "mem"},
    {Field::kGfxRegulatorTemperature, Quantity::kPartTemperature, "vrgfx"},
    {Field::kSocRegulatorTemperature, Quantity::kPartTemperature, "vrsoc"},
    {Field::kMemoryRegulatorTemperature, Quantity::kPartTemperature, "vrmem"},
    {Field::kHbmTemperature, Quantity::kPartTemperature, "hbm", 1, 1, Instances::kEach},
    {Field::kApuGfxTemperature, Quantity::kPartTemperature, "gfx", 1, 100},
    {Field::kApuSocTemperature, Quantity::kPartTemperature, "soc", 1, 100},
    {Field::kGfxActivity, Quantity::kBusy, "", 1, 100},
    {Field::kMemoryActivity, Quantity::kMemoryBusy, "", 1, 100},
    {Field::kVideoActivity, Quantity::kVideoBusy, "", 1, 100},
    {Field::kGfxClock, Quantity::kClock, "sclk", 1e6},
    {Field::kMemoryClock, Quantity::kClock, "mclk", 1e6},
    {Field::kSocClock, Quantity::kClock, "socclk", 1e6},
    {Field::kFabricClock, Quantity::kClock, "fclk", 1e6},
    {Field::kVideoClock, Quantity::kClock, "vclk", 1e6},
    {Field::kDecoderClock, Quantity::kClock, "dclk", 1e6},
    // Most APUs have no current clocks.
    {Field::kAverageGfxClock, Quantity::kClock, "sclk", 1e6},
    {Field::kAverageMemoryClock, Quantity::kClock, "mclk", 1e6},
    {Field::kAverageSocClock, Quantity::kClock, "socclk", 1e6},
    {Field::kAverageFabricClock, Quantity::kClock, "fclk", 1e6},
    {Field::kAverageVideoClock, Quantity::kClock, "vclk", 1e6},
    {Field::kAverageDecoderClock, Quantity::kClock, "dclk", 1e6},
    {Field::kGfxMilliwatts, Quantity::kPartPower, "gfx", 1, 1000},
    {Field::kCpuMilliwatts, Quantity::kPartPower, "cpu", 1, 1000},
    {Field::kFanRpm, Quantity::kFanSpeed},
    {Field::kGfxVoltage, Quantity::kVoltage, "vddgfx", 1, 1000},
    {Field::kSocVoltage, Quantity::kVoltage, "vddsoc", 1, 1000},
    {Field::kMemoryVoltage, Quantity::kVoltage, "vddmem", 1, 1000},
    {Field::kPcieLanes, Quantity::kPcieLanes},
    {Field::kPcieSpeed, Quantity::kPcieSpeed, "", 1e8},
    {Field::kPcieRecoveries, Quantity::kPcieRecoveries},
    {Field::kPcieReplays, Quantity::kPcieReplays},
    {Field::kPcieReplayRollovers, Quantity::kPcieReplayRollovers},
    {Field::kPcieMegabits, Quantity::kPcieTraffic, "", 1e6, 8},
    {Field::kPcieNaksSent, Quantity::kPcieNaks, "sent"},
    {Field::kPcieNaksReceived, Quantity::kPcieNaks, "received"},
    {Field::kXgmiReadKibibytes, Quantity::kXgmiBytes, "", 1024, 1, Instances::kEach, "read"},
    {Field::kXgmiWriteKibibytes, Quantity::kXgmiBytes, "", 1024, 1, Instances::kEach, "write"},
    {Field::kXgmiLinkStatus, Quantity::kXgmiLinkUp, "", 1, 1, Instances::kEach},
};

constexpr uint16_t kMostInstances = 64;

// Of the instances from `first` to before `last`.
std::optional<double> mean_of(const GpuMetrics& metrics, Field field, size_t first = 0, size_t last = kMostInstances) {
  double sum = 0;
  int count = 0;
  for (const GpuMetrics::Value& value : metrics.values) {
    if (value.field != field || value.index < first || value.index >= last) continue;
    sum += static_cast<double>(value.raw);
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

void convert(const GpuMetrics& metrics, const Conversion& conversion, std::vector<Sample>& samples) {
  const auto add = [&](std::string name, double raw) {
    const bool zero_is_absent =
        conversion.quantity == Quantity::kTemperature || conversion.quantity == Quantity::kFanSpeed;
    if (zero_is_absent && raw == 0) return;
    offer_if_plausible(samples, {conversion.quantity, std::move(name), std::string(conversion.detail),
                                 raw * conversion.multiplier / conversion.divisor});
  };
  if (conversion.instances == Instances::kMean) {
    if (const auto mean = mean_of(metrics, conversion.field)) add(std::string(conversion.name), *mean);
    return;
  }
  for (const GpuMetrics::Value& value : metrics.values) {
    if (value.field != conversion.field || value.index >= kMostInstances) continue;
    add(std::string(conversion.name) + std::to_string(value.index), static_cast<double>(value.raw));
  }
}

bool repeats_memory_clock(const GpuMetrics& metrics, const ApuUnits& units, Field field) {
  if (metrics.format != 2 || units.has_fabric_clock) return false;
  if (field == Field::kFabricClock) return metrics.find(field) == metrics.find(Field::kMemoryClock);
  return field == Field::kAverageFabricClock && metrics.find(field) == metrics.find(Field::kAverageMemoryClock);
}

void offer_partition_activity(const GpuMetrics& metrics, size_t partitions, std::vector<Sample>& samples) {
  const auto xccs =
      static_cast<size_t>(std::ranges::count(metrics.values, Field::kXccActivity, &GpuMetrics::Value::field));
  // The last partitions may be missing, for want of DRM minors.
  const size_t each = std::max<size_t>(xccs / partitions, 1);
  for (size_t partition = 0; partition < partitions; ++partition) {
    const size_t slot = partition * kXccsPerPartitionSlot;
    auto percent = mean_of(metrics, Field::kPartitionXccActivity, slot, slot + kXccsPerPartitionSlot);
    if (!percent) percent = mean_of(metrics, Field::kXccActivity, partition * each, (partition + 1) * each);
    if (percent) offer_if_plausible(samples, {Quantity::kPartitionBusy, std::to_string(partition), "", *percent / 100});
  }
}

// A table lists only the XCCs that there are, in order, whether by partition or not.
void offer_xcc_activity(const GpuMetrics& metrics, std::vector<Sample>& samples) {
  size_t xcc = 0;
  for (const GpuMetrics::Value& value : metrics.values) {
    if (value.field != Field::kXccActivity && value.field != Field::kPartitionXccActivity) continue;
    if (xcc == kMostInstances) return;
    offer_if_plausible(samples, {Quantity::kXccBusy, std::to_string(xcc++), "", static_cast<double>(value.raw) / 100});
  }
}

}  // namespace

void offer_firmware_samples(const GpuMetrics& metrics, const ApuUnits& units, uint32_t partitions,
                            std::vector<Sample>& samples) {
  for (const Conversion& conversion : kConversions) {
    if (!repeats_memory_clock(metrics, units, conversion.field)) convert(metrics, conversion, samples);
  }
  if (units.counts_when_busy) {
    convert(metrics, {Field::kApuGfxActivity, Quantity::kBusy, "", 1, *units.counts_when_busy}, samples);
    convert(metrics, {Field::kApuVideoActivity, Quantity::kVideoBusy, "", 1, *units.counts_when_busy}, samples);
  }
  offer_xcc_activity(metrics, samples);
  if (partitions > 0) offer_partition_activity(metrics, partitions, samples);
}

}  // namespace wavemeter::sensors
