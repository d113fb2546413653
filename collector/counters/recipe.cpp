#include "collector/counters/recipe.h"

#include "collector/protocol/topology.h"
#include "config/event_selection.h"

namespace wavemeter::counters {
namespace {

using protocol::Reason;

// GFX12's streams force counting on for every process. GFX9's leave it to each queue, which the ioctl sets.
bool is_gated(const Recipe& recipe, const Findings& findings) {
  return !recipe.is_gfx12() && findings.profiler != protocol::ProfilerAccess::kGranted;
}

Recipe refuse(Recipe recipe, Reason reason, std::string detail = {}) {
  recipe.obstacle = {reason, std::move(detail)};
  return recipe;
}

}  // namespace

Recipe make_recipe(const Device& device, const config::Counters& settings, const Findings& findings) {
  Recipe recipe{.target = pm4::find_target(device.target)};
  if (recipe.target == nullptr && !device.target.empty())
    return refuse(recipe, Reason::kUnsupportedTarget, device.target);
  if (!device.compute || !device.render_minor) return refuse(recipe, Reason::kNoTopology);
  if (recipe.target == nullptr) return refuse(recipe, Reason::kUnsupportedTarget);

  pm4::Topology topology = protocol::topology_of(*device.compute);
  topology.active_wgps = findings.active_wgps;
  if (const auto valid = pm4::validate(*recipe.target, topology); !valid) {
    return refuse(recipe, Reason::kUnsupportedTarget, valid.error().message);
  }
  recipe.topology = topology;

  config::EventSelection selection = config::select_events(settings, *recipe.target);
  for (std::string& name : selection.skipped) recipe.skipped.push_back({std::move(name), "not_on_target"});
  for (pm4::Event& event : selection.events) {
    if (is_gated(recipe, findings) && event.block.starts_with("SQ")) {
      recipe.skipped.push_back({event.name, "no_profiler_ioctl"});
    } else {
      recipe.events.push_back(std::move(event));
    }
  }
  if (recipe.events.empty()) return refuse(recipe, Reason::kNoEvents);

  auto plan = make_plan(*recipe.target, topology, recipe.events, device.compute->max_clock_mhz);
  if (!plan) return refuse(recipe, Reason::kSetupFailed, plan.error().message);
  recipe.plan = std::make_shared<const Plan>(std::move(*plan));
  return recipe;
}

bool may_be_blind(const Recipe& recipe, const Findings& findings, const pm4::Event& event) {
  return is_gated(recipe, findings) && (event.block == "TA" || event.block == "TD" || event.block == "TCP");
}

}  // namespace wavemeter::counters
