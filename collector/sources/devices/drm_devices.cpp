#include "collector/sources/devices/drm_devices.h"

#include <algorithm>

#include "base/files.h"

namespace wavemeter::devices {
namespace {

constexpr std::string_view kPartitionPrefix = "amdgpu_xcp";

// Connectors, such as card1-DP-1, have no such number.
std::optional<uint32_t> number_after(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? parse_integer<uint32_t>(name.substr(prefix.size())) : std::nullopt;
}

// What follows `prefix` on the uevent line that starts with it.
std::string field(std::string_view uevent, std::string_view prefix) {
  for (const std::string_view line : split(uevent, '\n')) {
    if (line.starts_with(prefix)) return std::string(trim(line.substr(prefix.size())));
  }
  return {};
}

std::string name_of_link_target(const std::string& path) {
  const std::string target = read_link(path).value_or("");
  return target.substr(target.rfind('/') + 1);
}

// A copied sysfs tree has folders where the kernel has links, so uevent is the first source.
std::optional<DrmDevice> identify(const std::string& path) {
  const std::string uevent = read_file(path + "/uevent").value_or("");
  if (std::string address = field(uevent, "PCI_SLOT_NAME="); !address.empty()) {
    if (field(uevent, "DRIVER=") != "amdgpu") return std::nullopt;
    const auto id = parse_integer<uint32_t>(field(uevent, "PCI_ID=1002:"), 16);
    return DrmDevice{std::move(address), true, id.value_or(0), path};
  }
  std::string name = name_of_link_target(path);
  if (!name.starts_with(kPartitionPrefix)) name = field(uevent, "MODALIAS=platform:");
  if (!name.starts_with(kPartitionPrefix)) return std::nullopt;
  return DrmDevice{.name = std::move(name), .path = path};
}

void note_minor(std::string_view entry, DrmDevice& device) {
  if (const auto card = number_after("card", entry)) device.card = card;
  if (const auto minor = number_after("renderD", entry)) device.render_minor = minor;
}

}  // namespace

std::vector<DrmDevice> read_drm_devices(const std::string& sysfs) {
  std::vector<DrmDevice> devices;
  for (const std::string& entry : names_in(sysfs + "/class/drm")) {
    if (!number_after("card", entry) && !number_after("renderD", entry)) continue;
    auto found = identify(fmt::format("{}/class/drm/{}/device", sysfs, entry));
    if (!found) continue;
    const auto known = std::ranges::find(devices, found->name, &DrmDevice::name);
    note_minor(entry, known == devices.end() ? devices.emplace_back(std::move(*found)) : *known);
  }
  for (DrmDevice& device : devices) {
    if (device.card && device.render_minor) continue;
    for (const std::string& entry : names_in(device.path + "/drm")) {
      note_minor(entry, device);
    }
  }
  return devices;
}

}  // namespace wavemeter::devices
