#pragma once

#include <vector>

#include "exporter/cli/doctor/check.h"
#include "exporter/status/view.h"

// What views of the node say about its health. No I/O.
namespace wavemeter::cli {

// One check for each source's status. Outside Kubernetes, a missing kubelet is no fault.
std::vector<Check> check_sources(const status::NodeView& view, bool in_kubernetes);

// Whether the counters of each counting GPU moved between two views.
std::vector<Check> check_counts(const status::NodeView& before, const status::NodeView& now);
// Whether a later view may yet show an event to be stuck: a GPU is loaded, and one that must move has not.
bool may_be_stuck(const status::NodeView& before, const status::NodeView& now);

// One check for each reason why a physical GPU is not healthy, or one that says it is.
std::vector<Check> check_health(const status::NodeView& view);

// Free VRAM, activity, temperatures and throttling of each physical GPU.
std::vector<Check> check_preflight(const status::NodeView& view);

// How far an event's total has grown. Empty where it was not counted in between, or is withheld.
std::optional<uint64_t> growth_of(std::string_view event, const status::GpuView& before, const status::GpuView& now);

}  // namespace wavemeter::cli
