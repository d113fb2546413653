#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "collector/model/workload.h"

namespace wavemeter {

inline constexpr std::array<std::string_view, 7> kKindNames = {"pod",     "container", "slurm",       "service",
                                                               "process", "overflow",  "unattributed"};

constexpr std::string_view name_of(WorkloadKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

// kUnattributed for a name that is not known.
constexpr WorkloadKind kind_named(std::string_view name) {
  return static_cast<WorkloadKind>(std::find(kKindNames.begin(), kKindNames.end() - 1, name) - kKindNames.begin());
}

// Calls visit(name, value) for each label that the workload has, in the order of a scrape. Values are not escaped.
template <typename Visit>
void for_each_label(const WorkloadLabels& labels, const Visit& visit) {
  const auto visit_if_set = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) visit(name, value);
  };
  visit_if_set("kind", name_of(labels.kind));
  visit_if_set("namespace", labels.pod_namespace);
  visit_if_set("pod", labels.pod);
  visit_if_set("pod_uid", labels.pod_uid);
  visit_if_set("container", labels.container);
  visit_if_set("job_id", labels.job_id);
  visit_if_set("name", labels.name);
}

// Whether two containers have the same namespace, pod and container name, whatever their UIDs.
inline bool same_names(const WorkloadLabels& a, const WorkloadLabels& b) {
  return a.pod_namespace == b.pod_namespace && a.pod == b.pod && a.container == b.container;
}

// For a person: "team-a/trainer/main", "job 42", "ollama.service", "unattributed". Not escaped.
inline std::string display_name(const WorkloadLabels& labels) {
  if (labels.kind == WorkloadKind::kSlurm) return "job " + labels.job_id;
  if (labels.kind != WorkloadKind::kPod) return labels.name.empty() ? std::string(name_of(labels.kind)) : labels.name;
  const std::string pod = labels.pod.empty() ? labels.pod_uid : labels.pod_namespace + "/" + labels.pod;
  return labels.container.empty() ? pod : pod + "/" + labels.container;
}

}  // namespace wavemeter
