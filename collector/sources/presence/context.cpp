#include "collector/sources/presence/context.h"

#include <algorithm>

#include "pm4/targets.h"

namespace wavemeter::activity {

void DeviceIndex::set(std::vector<Device> devices) {
  const std::scoped_lock lock(mutex_);
  devices_ = std::move(devices);
}

std::vector<Device> DeviceIndex::all() const {
  const std::scoped_lock lock(mutex_);
  return devices_;
}

std::optional<DeviceId> DeviceIndex::by_gpu_id(uint32_t gpu_id) const {
  const std::scoped_lock lock(mutex_);
  for (const Device& device : devices_) {
    const uint32_t own = device.compute ? device.compute->gpu_id : 0;
    // Where the topology is refused the id is unknown, but a node's only GPU can hardly be mistaken.
    if (own == 0 ? devices_.size() == 1 : own == gpu_id) return device.id;
  }
  return std::nullopt;
}

std::optional<DeviceId> DeviceIndex::by_drm_minor(uint64_t minor) const {
  const std::scoped_lock lock(mutex_);
  for (const Device& device : devices_) {
    if (device.render_minor == minor || device.card == minor) return device.id;
  }
  return std::nullopt;
}

std::optional<DeviceId> DeviceIndex::by_pci_address(std::string_view address, std::optional<uint32_t> minor) const {
  const std::scoped_lock lock(mutex_);
  std::optional<DeviceId> found;
  for (const Device& device : devices_) {
    if (device.gpu != address) continue;
    if (!found || (minor && (device.render_minor == minor || device.card == minor))) found = device.id;
  }
  return found;
}

bool DeviceIndex::vram_is_gtt(DeviceId id) const {
  const std::scoped_lock lock(mutex_);
  const auto device = std::ranges::find(devices_, id, &Device::id);
  return device != devices_.end() && device->vram_is_gtt;
}

bool DeviceIndex::has_wave32(DeviceId id) const {
  const std::scoped_lock lock(mutex_);
  const auto device = std::ranges::find(devices_, id, &Device::id);
  const pm4::Target* target = device != devices_.end() ? pm4::find_target(device->target) : nullptr;
  return target != nullptr && target->generation.has_wgps;
}

}  // namespace wavemeter::activity
