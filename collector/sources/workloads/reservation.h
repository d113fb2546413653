#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/status.h"
#include "collector/model/workload.h"

namespace wavemeter::workloads {

// The AMD devices that the kubelet has set aside for one container.
struct Reservation {
  WorkloadLabels names;                 // the kubelet gives no UID
  std::vector<std::string> plugin_ids;  // from the device plugin
  std::vector<uint32_t> render_minors;  // from DRA
  std::vector<std::string> unreadable;  // DRA's names for AMD devices that hold no minor

  // Adds the ids that name none of them to `unknown`.
  std::vector<DeviceId> devices_among(const std::vector<Device>& devices, std::set<std::string>& unknown) const;
};

// Takes a scheduler's source down, if there are any: their time is billed to nobody.
void report_unknown_devices(const std::set<std::string>& unknown, SourceStatus& status);

// A DRA device is called gpu-<card>-<render minor>, and its CDI name ends the same way.
std::optional<uint32_t> render_minor_in(std::string_view dra_name);

// The UIDs of the pods that have a cgroup, which a finished pod has not. Empty where the kubelet's cannot be seen.
std::set<std::string> pods_with_cgroups(const std::string& sysfs);

}  // namespace wavemeter::workloads
