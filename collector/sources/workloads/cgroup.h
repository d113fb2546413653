#pragma once

#include <string>
#include <string_view>

#include "collector/model/workload.h"

namespace wavemeter::workloads {

// What a cgroup's path says of those in it. All text is valid UTF-8.
struct CgroupOwner {
  WorkloadKind kind = WorkloadKind::kProcess;  // kProcess: the path says nothing
  std::string pod_uid;                         // with dashes, but for a static pod's
  std::string container_id;                    // 64 hex digits; a pod in a sandbox may lack it
  std::string runtime;
  std::string job_id;
  std::string service;
  std::string container_name;  // LXC has no ids
  bool operator==(const CgroupOwner&) const = default;
};

// The path may be relative to another cgroup namespace, or lack its first components.
CgroupOwner parse_cgroup_path(std::string_view path);

// The content of /proc/PID/cgroup, of either version. Where hierarchies differ, the most telling one counts.
CgroupOwner parse_cgroup_file(std::string_view content);

// Whether `owner` says more than `other`: a job more than a pod, a pod more than a container, that more than a service.
bool says_more(const CgroupOwner& owner, const CgroupOwner& other);

bool is_container_id(std::string_view text);

}  // namespace wavemeter::workloads
