#pragma once

#include "collector/sources/workloads/container_logs.h"
#include "collector/sources/workloads/origin.h"

namespace wavemeter::workloads {

// From the cgroup alone. A pod is incomplete: it has its UID, and its container's id for that container's name.
Identity identity_of(const ProcessOrigin& origin);

// A container that the kubelet lists, which gives no UID.
Identity identity_of_reservation(const WorkloadLabels& names);

// Adds what the logs know.
Identity with_names(Identity identity, ContainerLogs& logs);

}  // namespace wavemeter::workloads
