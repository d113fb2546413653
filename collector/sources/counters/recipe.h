#pragma once

#include <memory>

#include "collector/model/device.h"
#include "collector/sources/counters/plan.h"
#include "collector/sources/counters/problem.h"
#include "collector/sources/counters/snapshot.h"
#include "config/settings.h"

namespace wavemeter::counters {

// What can be counted on a device, given the settings and what the sampler found when it last opened it.
struct Recipe {
  const pm4::Target* target = nullptr;
  std::optional<pm4::Topology> topology;
  std::vector<pm4::Event> events;
  std::vector<SkippedEvent> skipped;
  std::shared_ptr<const Plan> plan;  // null where there is an obstacle
  Problem obstacle;

  bool has(bool pm4::Generation::* trait) const { return target != nullptr && target->generation.*trait; }
};

struct Findings {
  std::vector<uint32_t> active_wgps;
  protocol::ProfilerAccess profiler = protocol::ProfilerAccess::kGranted;
  uint32_t l2_channels = 0;

  bool operator==(const Findings&) const = default;
};

Recipe make_recipe(const Device& device, const config::Counters& settings, const Findings& findings);

// What the sampler needs to open a device for which there is a plan.
protocol::Request make_open_request(const Device& device, const Recipe& recipe, const config::Counters& settings);
Findings findings_of(const protocol::Reply& opened);

// Whether the event may see only the sampler's own work, though nothing says so for sure.
bool may_be_blind(const Recipe& recipe, const Findings& findings, const pm4::Event& event);

}  // namespace wavemeter::counters
