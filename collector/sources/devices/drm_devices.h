#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavemeter::devices {

// A device of the amdgpu driver in DRM sysfs: a GPU on the PCI bus, or the platform device that stands for a partition
// after the first. The driver creates those whether or not the GPU is partitioned.
struct DrmDevice {
  std::string name;  // the PCI address, or amdgpu_xcp_N
  bool on_pci = false;
  uint32_t device_id = 0;
  std::string path;
  std::optional<uint32_t> card;
  std::optional<uint32_t> render_minor;
};

std::vector<DrmDevice> read_drm_devices(const std::string& sysfs);

}  // namespace wavemeter::devices
