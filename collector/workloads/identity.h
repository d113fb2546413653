#pragma once

#include <string>

#include "base/time.h"
#include "collector/workloads/container_logs.h"
#include "collector/workloads/origin.h"

namespace wavemeter::workloads {

// A workload's labels as far as they are known.
struct Identity {
  WorkloadLabels labels;
  std::string container_id;
  std::string runtime;
  bool complete = true;  // if not, the container logs may yet give better labels
  Duration patience{};   // how long its series wait for those
};

// From the cgroup alone. A pod is incomplete: it has its UID, and its container's id for that container's name.
Identity identity_of(const ProcessOrigin& origin);

// A container that the kubelet lists, which gives no UID.
Identity identity_of_reservation(const WorkloadLabels& names);

// Adds what the logs know.
Identity with_names(Identity identity, ContainerLogs& logs);

}  // namespace wavemeter::workloads
