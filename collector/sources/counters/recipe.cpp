#include "collector/sources/counters/recipe.h"

#include "collector/sampler/protocol/topology.h"
#include "config/event_selection.h"
#include "pm4/gating.h"

namespace wavemeter::counters {
namespace {

using protocol::Reason;

pm4::QueueGating gating_of(const Recipe& recipe, const Findings& findings, const pm4::Event& event) {
  if (findings.profiler == protocol::ProfilerAccess::kGranted) return pm4::QueueGating::kNone;
  return pm4::queue_gating(*recipe.target, event);
}

// With no selects to go by, only the clock's count shows that the counters were wiped.
void add_clock(Recipe& recipe) {
  const auto clock = pm4::find_event(*recipe.target, "grbm_count");
  if (clock && std::ranges::count(recipe.events, clock->name, &pm4::Event::name) == 0) recipe.events.push_back(*clock);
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
  topology.l2_channels = findings.l2_channels != 0 ? findings.l2_channels : recipe.target->board.l2_channels;
  if (const auto valid = pm4::validate(*recipe.target, topology); !valid) {
    return refuse(recipe, Reason::kUnsupportedTarget, valid.error().message);
  }
  recipe.topology = topology;
  const uint32_t firmware = device.compute->cp_firmware;
  if (settings.min_firmware == config::MinFirmware::kAuto && firmware < recipe.target->least_cp_firmware) {
    return refuse(recipe, Reason::kOldFirmware,
                  fmt::format("its CP firmware is {}, and {} needs {}", firmware, device.target,
                              recipe.target->least_cp_firmware));
  }

  config::EventSelection selection = config::select_events(settings, *recipe.target);
  for (std::string& name : selection.skipped) recipe.skipped.push_back({std::move(name), "not_on_target"});
  for (pm4::Event& event : selection.events) {
    if (gating_of(recipe, findings, event) == pm4::QueueGating::kCertain) {
      recipe.skipped.push_back({event.name, "no_profiler_ioctl"});
    } else {
      recipe.events.push_back(std::move(event));
    }
  }
  if (recipe.events.empty()) return refuse(recipe, Reason::kNoEvents);
  if (!settings.read_back) add_clock(recipe);

  auto plan = make_plan(*recipe.target, topology, recipe.events, device.compute->max_clock_mhz);
  if (!plan) return refuse(recipe, Reason::kSetupFailed, plan.error().message);
  recipe.plan = std::make_shared<const Plan>(std::move(*plan));
  return recipe;
}

protocol::Request make_open_request(const Device& device, const Recipe& recipe, const config::Counters& settings) {
  return {
      .command = protocol::Command::kOpen,
      .device = device.id,
      .target = {device.target},
      .gpu = {device.gpu},
      .sysfs = {device.sysfs},
      .render_minor = *device.render_minor,
      .compute = *device.compute,
      .lock_gpu_id = device.compute->gpu_id,
      .power_state = recipe.has(&pm4::Generation::has_gfxoff) ? settings.power_state : config::PowerState::kUnchanged,
      .profiler_ioctl = settings.profiler_ioctl,
      .read_back = settings.read_back};
}

Findings findings_of(const protocol::Reply& opened) {
  const auto masks = std::span(opened.active_wgps).first(opened.array_count);
  return {{masks.begin(), masks.end()}, opened.profiler.access, opened.l2_channels};
}

bool may_be_blind(const Recipe& recipe, const Findings& findings, const pm4::Event& event) {
  return gating_of(recipe, findings, event) == pm4::QueueGating::kPossible;
}

}  // namespace wavemeter::counters
