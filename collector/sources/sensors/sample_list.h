#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "collector/sources/sensors/snapshot.h"

namespace wavemeter::sensors {

// Several files tell the same thing. The first to tell it wins, so no series appears twice.
inline void offer(std::vector<Sample>& samples, Sample sample) {
  const bool known = std::ranges::any_of(samples, [&](const Sample& other) {
    return other.quantity == sample.quantity && other.name == sample.name && other.detail == sample.detail;
  });
  if (!known) samples.push_back(std::move(sample));
}

// False for what no board can measure. The driver scales the firmware's all-ones like any other value.
constexpr bool is_plausible(Quantity quantity, double value) {
  using enum Quantity;
  switch (quantity) {
    case kTemperature:
      return value > -100 && value < 250;
    case kPartTemperature:  // 0 where the board lacks the sensor
    case kTemperatureLimit:
      return value > 0 && value < 250;
    case kPower:
    case kPartPower:
    case kPowerCapLimit:
      return value >= 0 && value < 10'000;
    case kPowerCap:
      return value > 0 && value < 10'000;
    case kClock:
      return value >= 0 && value < 20e9;
    case kVoltage:
      return value >= 0 && value < 60;
    case kFanSpeed:
    case kFanMaxSpeed:
      return value >= 0 && value < 0xFFFF;
    case kFanDuty:
    case kBusy:
    case kPartitionBusy:
    case kXccBusy:
    case kMemoryBusy:
    case kVideoBusy:
    case kXgmiLinkUp:
      return value >= 0 && value <= 1;
    case kPcieSpeed:  // some drivers put the generation's number where the speed belongs
    case kPcieMaxSpeed:
      return value >= 2.5e9 && value < 1e12;
    case kPcieLanes:
    case kPcieMaxLanes:
    case kPcieSlotLanes:
      return value >= 1 && value <= 32;
    default:
      return value >= 0 && value < 0x1p63;
  }
}

inline void offer_if_plausible(std::vector<Sample>& samples, Sample sample) {
  if (is_plausible(sample.quantity, sample.value)) offer(samples, std::move(sample));
}

}  // namespace wavemeter::sensors
