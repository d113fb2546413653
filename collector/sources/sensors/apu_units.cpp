// From each chip's _ppt.c below drivers/gpu/drm/amd/pm/swsmu, as of Linux 7.3.
#include "collector/sources/sensors/apu_units.h"

namespace wavemeter::sensors {

ApuUnits apu_units(uint32_t pci_device_id) {
  switch (pci_device_id) {
    case 0x15E7:  // Renoir and its kin
    case 0x1636:
    case 0x1638:
    case 0x164C:
      return {.counts_per_watt = std::nullopt, .has_fabric_clock = true};
    case 0x1435:  // Van Gogh
    case 0x163F:
      return {.counts_when_busy = std::nullopt};
    case 0x13C0:  // Granite Ridge gives watts. The driver takes them for Raphael's milliwatts
      return {.counts_per_watt = 1, .hwmon_has_power = false};
    case 0x15BF:  // Phoenix and Hawk Point
    case 0x15C8:
    case 0x1900:
    case 0x1901:
      return {.power_is_averaged = true};
    default:
      return {};
  }
}

}  // namespace wavemeter::sensors
