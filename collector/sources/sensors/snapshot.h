#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/model/status.h"

namespace wavemeter::sensors {

// Values are in base units: watts, degrees Celsius, hertz, volts, bytes, seconds, and ratios from 0 to 1.
// A comment gives a sample's `name`, and after a semicolon its `detail`.
enum class Quantity : uint8_t {
  kPower,
  kPartPower,  // a part of an APU: gfx or cpu
  kPowerCap,
  kPowerCapLimit,     // default, min or max
  kTemperature,       // edge, junction, mem, ...
  kTemperatureLimit,  // the sensor; critical or emergency
  kPartTemperature,   // a part that hwmon does not list: vrgfx, hbm0, soc, ...
  kClock,             // sclk, mclk, ...
  kVoltage,           // the rail
  kFanSpeed,
  kFanMaxSpeed,
  kFanDuty,
  kBusy,
  kPartitionBusy,  // the partition
  kXccBusy,        // the XCC, counted over the socket
  kMemoryBusy,
  kVideoBusy,
  kVramUsed,
  kVramTotal,
  kGttUsed,
  kGttTotal,
  kThrottled,         // the cause
  kThrottledSeconds,  // the cause
  kPerformanceLevel,  // the level; the value is 1
  kEccErrors,         // the block; correctable, uncorrectable or deferred
  kRetiredPages,      // retired, pending or failed
  kPcieSpeed,
  kPcieMaxSpeed,
  kPcieLanes,
  kPcieMaxLanes,
  kPcieSlotLanes,
  kPcieTraffic,  // bytes a second
  kPcieReplays,
  kPcieReplayRollovers,
  kPcieRecoveries,
  kPcieNaks,    // sent or received
  kXgmiBytes,   // the link; read or write
  kXgmiLinkUp,  // the link
  kResets,
  kSuspended,
};

struct Sample {
  Quantity quantity = Quantity::kPower;
  std::string name;
  std::string detail;
  double value = 0;
  bool operator==(const Sample&) const = default;
};

// What the sensors of one physical GPU last said. What it lacks, or could not tell, has no sample.
struct SocketSensors {
  std::string gpu;
  std::vector<Sample> samples;

  // The first sample of the quantity, or the first with that name.
  const Sample* find(Quantity quantity, std::string_view name = {}) const {
    for (const Sample& sample : samples) {
      if (sample.quantity == quantity && (name.empty() || sample.name == name)) return &sample;
    }
    return nullptr;
  }

  std::optional<double> value(Quantity quantity, std::string_view name = {}) const {
    const Sample* sample = find(quantity, name);
    return sample != nullptr ? std::optional(sample->value) : std::nullopt;
  }
};

struct SensorSnapshot {
  std::vector<SocketSensors> sockets;  // sorted by address
  std::vector<SourceStatus> statuses;  // "sensors" for each socket, and "gpu_metrics" for those that have the file

  const SocketSensors* find(std::string_view gpu) const {
    for (const SocketSensors& socket : sockets) {
      if (socket.gpu == gpu) return &socket;
    }
    return nullptr;
  }

  // What the firmware says of a whole GPU, or of one partition.
  std::optional<double> busy_ratio(std::string_view gpu, std::optional<uint32_t> partition) const {
    const SocketSensors* socket = find(gpu);
    if (socket == nullptr) return std::nullopt;
    if (socket->value(Quantity::kSuspended) == 1) return 0;
    if (!partition) return socket->value(Quantity::kBusy);
    return socket->value(Quantity::kPartitionBusy, std::to_string(*partition));
  }
};

}  // namespace wavemeter::sensors
