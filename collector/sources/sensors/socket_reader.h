#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "collector/model/power_reading.h"
#include "collector/model/status.h"
#include "collector/sources/sensors/gpu_metrics.h"
#include "collector/sources/sensors/reset_counter.h"
#include "collector/sources/sensors/snapshot.h"
#include "collector/sources/sensors/sysfs_sensors.h"
#include "collector/sources/sensors/throttling.h"

namespace wavemeter::sensors {

struct Socket {
  std::string gpu;
  std::string sysfs;
  uint32_t pci_device_id = 0;
  uint32_t partitions = 0;  // 0 on a whole GPU
  std::optional<uint32_t> render_minor;
  bool apu = false;
  bool operator==(const Socket&) const = default;
};

struct SocketReport {
  SocketSensors sensors;
  std::vector<SourceStatus> statuses;
  PowerReading reading;
  // How long the GPU must be left alone to fall asleep. Empty where it never does, or is asleep already.
  std::optional<Duration> time_to_sleep;
};

// Reads one socket. Any call may block in the driver.
class SocketReader {
 public:
  explicit SocketReader(Socket socket);

  SocketReport read(TimePoint now);
  // While paused it holds no GPU descriptor.
  void set_paused(bool paused);

 private:
  void refresh_files(TimePoint now);
  void read_awake(TimePoint now, SocketReport& report);
  std::optional<GpuMetrics> read_gpu_metrics(SocketReport& report, bool& refused) const;
  void read_power(const std::optional<GpuMetrics>& metrics, SocketReport& report);
  void correct_link(const std::optional<GpuMetrics>& metrics, SocketSensors& sensors);
  void report_asleep(SocketReport& report);
  SourceStatus status(std::string reason, bool up, std::string detail = {}, std::string remedy = {}) const;

  Socket socket_;
  std::optional<SysfsSensors> files_;
  ThrottleTracker throttling_;
  ResetCounter resets_;
  std::vector<Sample> settings_;
  std::optional<Duration> time_to_sleep_;
  std::optional<std::string> runtime_status_;
  TimePoint files_due_ = TimePoint::min();
  TimePoint settings_due_ = TimePoint::min();
  bool paused_ = false;
};

}  // namespace wavemeter::sensors
