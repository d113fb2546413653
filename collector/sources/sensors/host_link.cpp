#include "collector/sources/sensors/host_link.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/files.h"

namespace wavemeter::sensors {
namespace {

// Vega 10's ports, and the upper ones of MI200 and MI300, have the vendor id of AMD's processors and chipsets.
constexpr auto kPortsUnderCpuVendor = std::to_array<std::string_view>({"0x1470", "0x1471", "0x14c7", "0x1500"});

bool is_port_of_card(const std::string& directory) {
  if (!read_value(directory + "/class").value_or("").starts_with("0x0604")) return false;
  const std::optional<std::string> vendor = read_value(directory + "/vendor");
  const std::string device = read_value(directory + "/device").value_or("");
  return vendor == "0x1002" || (vendor == "0x1022" && std::ranges::count(kPortsUnderCpuVendor, device) > 0);
}

}  // namespace

std::optional<std::string> find_upper_port(const std::string& directory) {
  const std::string upper = directory + "/../..";
  return is_port_of_card(directory + "/..") && is_port_of_card(upper) ? std::optional(upper) : std::nullopt;
}

}  // namespace wavemeter::sensors
