#include "collector/workloads/reservation.h"

#include <algorithm>

#include "base/files.h"
#include "collector/workloads/cgroup.h"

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

}  // namespace

bool Reservation::covers(const Device& device) const {
  return std::ranges::find(plugin_ids, device.plugin_id) != plugin_ids.end() ||
         (device.render_minor && std::ranges::find(render_minors, *device.render_minor) != render_minors.end());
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
