#pragma once

#include <memory>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/power_reading.h"
#include "collector/sources/sensors/snapshot.h"
#include "config/settings.h"

namespace wavemeter::sensors {

// Reads each socket's sensors on a thread of its own, so that one that blocks holds up nothing else.
// Thread-safe, and no call waits for a read.
class SensorMonitor {
 public:
  explicit SensorMonitor(const config::Settings& settings);
  ~SensorMonitor();

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  // Whether the device has a tenant. A socket with none is read seldom, so that it can fall asleep.
  void set_in_use(DeviceId device, bool in_use);
  // Closes every GPU descriptor. Reads of sysfs go on.
  void set_paused(bool paused);

  // Replaces the content of `out` with the readings since the last call, each socket's in order.
  void drain(std::vector<PowerReading>& out);
  // Whether the first read of each socket has ended, or is known to be blocked.
  bool has_read_all() const;

  SensorSnapshot snapshot() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::sensors
