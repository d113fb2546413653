#include "collector/sources/sensors/throttling.h"

#include <algorithm>
#include <string>
#include <utility>

#include "collector/sources/sensors/sample_list.h"

namespace wavemeter::sensors {
namespace {

constexpr uint64_t bits(std::initializer_list<int> positions) {
  uint64_t mask = 0;
  for (const int position : positions) mask |= uint64_t{1} << position;
  return mask;
}

struct Cause {
  std::string_view name;
  uint64_t mask;         // SMU_THROTTLER_*_BIT in the driver's amdgpu_smu.h
  uint64_t vega20_mask;  // THROTTLER_STATUS_*_BIT in its powerplay/inc/smu11_driver_if.h
  std::optional<Field> residency;
};

constexpr std::array<Cause, ThrottleTracker::kCauses> kCauseTable = {{
    {"power", bits({0, 1, 2, 3, 4, 5, 6, 7}), bits({13}), Field::kPowerLimitCycles},
    {"current", bits({16, 17, 18, 19, 20, 21, 22, 23}), bits({11, 12})},
    {"thermal_core", bits({32, 33, 35, 36, 37}), bits({1, 2}), Field::kCoreThermalCycles},
    {"thermal_memory", bits({34}), bits({3}), Field::kMemoryThermalCycles},
    {"thermal_regulator", bits({38, 39, 40, 41, 44, 45}), bits({4, 5, 6, 7}), Field::kRegulatorThermalCycles},
    {"thermal_board", bits({42, 43}), bits({8, 9, 10})},
    {"prochot", bits({46, 47}), 0, Field::kProchotCycles},
    {"other", bits({56, 57}), bits({14, 15})},
}};

// A flag says nothing of a long time before it was read.
constexpr double kLongestSampledSeconds = 2;

std::optional<uint64_t> sum_of(const GpuMetrics& metrics, std::optional<Field> field) {
  std::optional<uint64_t> sum;
  for (const GpuMetrics::Value& value : metrics.values) {
    if (value.field == field) sum = sum.value_or(0) + value.raw;
  }
  return sum;
}

// RDNA3 firmware leaves the hotspot's flag set even when idle at 54 degrees, so it counts only near the limit.
std::optional<uint64_t> credible_flags(const GpuMetrics& metrics, std::optional<double> hotspot_limit) {
  constexpr uint64_t kHotspotFlag = bits({36});
  constexpr double kNearDegrees = 10;
  const std::optional<uint64_t> flags = metrics.find(Field::kThrottleBits);
  const std::optional<uint64_t> hotspot = metrics.find(Field::kHotspotTemperature);
  if (!flags || !hotspot || !hotspot_limit) return flags;
  return static_cast<double>(*hotspot) < *hotspot_limit - kNearDegrees ? *flags & ~kHotspotFlag : *flags;
}

// Empty across a wrap or a reset.
std::optional<double> advance(std::optional<uint64_t>& last, std::optional<uint64_t> now) {
  const auto before = std::exchange(last, now);
  if (!before || !now || *now < *before) return std::nullopt;
  return static_cast<double>(*now - *before);
}

}  // namespace

ThrottleTracker::ThrottleTracker(uint32_t pci_device_id) : is_vega20_(pci_device_id >> 4 == 0x66A) {}

void ThrottleTracker::update(const GpuMetrics& metrics, TimePoint now, std::optional<double> hotspot_limit,
                             std::vector<Sample>& samples) {
  const double elapsed = to_seconds(now - std::exchange(last_time_, now).value_or(now));
  const std::optional<uint64_t> all_cycles = metrics.find(Field::kCycles);
  const std::optional<double> cycles = advance(last_cycles_, all_cycles);
  const std::optional<uint64_t> flags =
      is_vega20_ ? metrics.find(Field::kChipThrottleBits) : credible_flags(metrics, hotspot_limit);

  for (size_t i = 0; i < kCauses; ++i) {
    const Cause& cause = kCauseTable.at(i);
    const uint64_t mask = is_vega20_ ? cause.vega20_mask : cause.mask;
    const std::optional<uint64_t> residency = sum_of(metrics, cause.residency);
    if (!residency && !(flags && mask != 0)) continue;

    std::optional<bool> throttled;
    const std::optional<double> throttled_cycles = advance(last_residency_.at(i), residency);
    if (throttled_cycles) throttled = *throttled_cycles > 0;
    if (!residency) throttled = (*flags & mask) != 0;

    if (throttled_cycles && all_cycles) {
      if (cycles > 0) seconds_.at(i) += elapsed * std::min(*throttled_cycles / *cycles, 1.0);
    } else if (throttled == true) {
      seconds_.at(i) += std::min(elapsed, kLongestSampledSeconds);
    }
    if (throttled) offer(samples, {Quantity::kThrottled, std::string(cause.name), "", *throttled ? 1.0 : 0.0});
    offer(samples, {Quantity::kThrottledSeconds, std::string(cause.name), "", seconds_.at(i)});
  }
}

}  // namespace wavemeter::sensors
