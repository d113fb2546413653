#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collector/model/workload.h"

namespace wavemeter::workloads {

// What one of the kubelet's links says:
//   <pod>_<namespace>_<container>-<ID>.log -> /var/log/pods/<namespace>_<pod>_<UID>/<container>/N.log
struct ContainerLog {
  WorkloadLabels labels;
  std::string container_id;  // only its beginning, or nothing, where the link's name was cut at 255 bytes
};
std::optional<ContainerLog> parse_log_link(std::string_view name, std::string_view target);

// The links in /var/log/containers at one moment. The logs themselves are never opened.
class ContainerLogs {
 public:
  explicit ContainerLogs(std::string directory);

  // Empty where the directory was listed.
  const std::optional<Error>& error() const { return error_; }

  // `pod_uid` may be empty.
  std::optional<ContainerLog> by_container(const std::string& id, const std::string& pod_uid);
  // Any container of the pod.
  std::optional<ContainerLog> by_pod(const std::string& pod_uid);
  // The newest with that namespace, pod and container: a StatefulSet's pods reuse their names.
  std::optional<ContainerLog> by_names(const WorkloadLabels& names);

 private:
  std::optional<ContainerLog> read(const std::string& name) const;
  const std::multimap<std::string, ContainerLog>& by_uid();

  std::string directory_;
  std::optional<Error> error_;
  std::vector<std::string> names_;                                  // sorted
  std::map<std::string, size_t, std::less<>> name_of_id_;           // indices into names_
  std::optional<std::multimap<std::string, ContainerLog>> by_uid_;  // read on first use
};

}  // namespace wavemeter::workloads
