#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"
#include "collector/sources/sensors/gpu_metrics.h"
#include "collector/sources/sensors/snapshot.h"

namespace wavemeter::sensors {

// Turns successive tables into whether, and for how long, each cause has held a socket's clocks down.
class ThrottleTracker {
 public:
  explicit ThrottleTracker(uint32_t pci_device_id);

  void update(const GpuMetrics& metrics, TimePoint now, std::optional<double> hotspot_limit,
              std::vector<Sample>& samples);

  static constexpr size_t kCauses = 8;

 private:
  bool is_vega20_;
  std::optional<TimePoint> last_time_;
  std::optional<uint64_t> last_cycles_;
  std::array<std::optional<uint64_t>, kCauses> last_residency_;
  std::array<double, kCauses> seconds_{};
};

}  // namespace wavemeter::sensors
