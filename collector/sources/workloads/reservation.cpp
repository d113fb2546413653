#include "collector/sources/workloads/reservation.h"

#include <algorithm>

#include "base/files.h"
#include "collector/sources/workloads/cgroup.h"

namespace wavemeter::workloads {
namespace {

// The deepest is kubelet.slice/kubelet-kubepods.slice/<QoS class>/<pod>.
constexpr int kPodDepth = 4;

void collect_pods(const std::string& directory, int depth, std::set<std::string>& uids) {
  for (const std::string& name : names_in(directory)) {
    if (CgroupOwner owner = parse_cgroup_path(name); owner.kind == WorkloadKind::kPod) {
      uids.insert(std::move(owner.pod_uid));
    } else if (depth > 1 && (name.starts_with("kube") || name == "burstable" || name == "besteffort")) {
      collect_pods(fmt::format("{}/{}", directory, name), depth - 1, uids);
    }
  }
}

// A plugin that shares a GPU advertises it many times, with "-slice-N" or "#N" after its id.
std::string_view without_replica(std::string_view id) {
  for (const std::string_view mark : {"-slice-", "#"}) {
    const size_t at = id.rfind(mark);
    if (at > 0 && at != std::string_view::npos && parse_integer<uint32_t>(id.substr(at + mark.size())))
      return id.substr(0, at);
  }
  return id;
}

}  // namespace

std::vector<DeviceId> Reservation::devices_among(const std::vector<Device>& devices,
                                                 std::set<std::string>& unknown) const {
  std::set<DeviceId> found;
  const auto add = [&](auto device, std::string name) {
    if (device != devices.end()) {
      found.insert(device->id);
    } else {
      unknown.insert(std::move(name));
    }
  };
  for (const std::string& id : plugin_ids) add(std::ranges::find(devices, without_replica(id), &Device::plugin_id), id);
  for (const uint32_t minor : render_minors) {
    add(std::ranges::find(devices, std::optional(minor), &Device::render_minor), fmt::format("renderD{}", minor));
  }
  unknown.insert(unreadable.begin(), unreadable.end());
  return {found.begin(), found.end()};
}

void report_unknown_devices(const std::set<std::string>& unknown, SourceStatus& status) {
  if (unknown.empty()) return;
  constexpr size_t kLongestId = 100;
  status.up = false;
  status.reason = "unknown_device";
  status.detail = fmt::format("The device \"{}\"{} is allocated but is no GPU of this node, so its time is not billed.",
                              printable(unknown.begin()->substr(0, kLongestId)),
                              unknown.size() > 1 ? fmt::format(", with {} more,", unknown.size() - 1) : "");
  status.remedy =
      "Compare the scheduler's devices with `wavemeter list`. After repartitioning, restart the device plugin.";
}

std::optional<uint32_t> render_minor_in(std::string_view dra_name) {
  const auto words = split(dra_name, '-');
  if (words.size() < 3 || !words[words.size() - 3].ends_with("gpu")) return std::nullopt;
  return parse_integer<uint32_t>(words.back());
}

std::set<std::string> pods_with_cgroups(const std::string& sysfs) {
  std::set<std::string> uids;
  for (const char* hierarchy : {"/fs/cgroup", "/fs/cgroup/memory"}) collect_pods(sysfs + hierarchy, kPodDepth, uids);
  return uids;
}

}  // namespace wavemeter::workloads
