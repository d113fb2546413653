#pragma once

#include <string>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/status.h"

namespace wavemeter::devices {

struct Discovery {
  std::vector<Device> devices;  // sorted by address and partition; `id` is left 0
  SourceStatus status;
};

// Reads only what the driver keeps in memory: it opens no device and never wakes a GPU.
Discovery discover(const std::string& sysfs);

// Whether the device is an SR-IOV virtual function, whose counters belong to the host.
bool is_virtual_function(const Device& device);

}  // namespace wavemeter::devices
