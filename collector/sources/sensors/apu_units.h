#pragma once

#include <cstdint>
#include <optional>

namespace wavemeter::sensors {

// What the numbers in an APU's gpu_metrics mean. The driver copies them from the firmware, so the table's revision
// does not tell. A unit that also depends on the firmware's version is empty.
struct ApuUnits {
  std::optional<double> counts_per_watt = 1000;
  bool power_is_averaged = false;
  bool hwmon_has_power = true;
  std::optional<double> counts_when_busy = 10'000;
  bool has_fabric_clock = false;  // otherwise a 2.x table may repeat the memory clock in its place
};

ApuUnits apu_units(uint32_t pci_device_id);

}  // namespace wavemeter::sensors
