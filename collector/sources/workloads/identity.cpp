#include "collector/sources/workloads/identity.h"

namespace wavemeter::workloads {
namespace {

constexpr size_t kShortIdLength = 12;  // as docker and crictl print it
// The kubelet links a container's log just after it starts, but a busy kubelet can take many seconds.
constexpr Duration kContainerPatience = std::chrono::seconds(30);
// A reserved device may wait minutes for its container's image, and should show meanwhile.
constexpr Duration kReservationPatience = std::chrono::seconds(5);

}  // namespace

Identity identity_of(const ProcessOrigin& origin) {
  const CgroupOwner& owner = origin.owner;
  Identity identity{.labels = {.kind = owner.kind}, .container_id = owner.container_id, .runtime = owner.runtime};
  const std::string short_id = owner.container_id.substr(0, kShortIdLength);
  switch (owner.kind) {
    case WorkloadKind::kPod:
      identity.labels.pod_uid = owner.pod_uid;
      identity.labels.container = short_id;
      identity.complete = false;
      identity.patience = kContainerPatience;
      break;
    case WorkloadKind::kContainer:
      identity.labels.name = short_id.empty() ? owner.container_name : short_id;
      break;
    case WorkloadKind::kSlurm:
      identity.labels.job_id = owner.job_id;
      break;
    case WorkloadKind::kService:
      identity.labels.name = owner.service;
      break;
    default:
      identity.labels.name = origin.comm;
  }
  return identity;
}

Identity identity_of_reservation(const WorkloadLabels& names) {
  return {.labels = names, .complete = false, .patience = kReservationPatience};
}

Identity with_names(Identity identity, ContainerLogs& logs) {
  if (logs.error()) {
    identity.patience = {};
    return identity;
  }
  const std::string uid = identity.labels.pod_uid;
  const bool reservation = uid.empty() && identity.container_id.empty();
  if (auto log = reservation ? logs.by_names(identity.labels) : logs.by_container(identity.container_id, uid)) {
    identity.labels = std::move(log->labels);
    if (identity.labels.pod_uid.empty()) identity.labels.pod_uid = uid;
    if (reservation && is_container_id(log->container_id)) identity.container_id = log->container_id;
    identity.complete = true;
  } else if (const auto sibling = uid.empty() ? std::nullopt : logs.by_pod(uid)) {
    identity.labels.pod_namespace = sibling->labels.pod_namespace;
    identity.labels.pod = sibling->labels.pod;
    identity.complete = identity.container_id.empty();
  }
  return identity;
}

}  // namespace wavemeter::workloads
