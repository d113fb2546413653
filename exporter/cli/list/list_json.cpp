#include <nlohmann/json.hpp>

#include "exporter/cli/list/listing.h"
#include "pm4/dimension_names.h"
#include "pm4/meanings.h"
#include "pm4/presets.h"
#include "pm4/program.h"

namespace wavemeter::cli {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<uint32_t>& value) { return value ? Json(*value) : Json(); }
Json or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json event_json(const pm4::Target& target, const pm4::Event& event) {
  const pm4::Block& block = *pm4::find_block(target, event.block);
  return {{"target", target.name},
          {"name", event.name},
          {"amd_name", pm4::amd_name(target, event)},
          {"block", event.block},
          {"dimensions", names_of(pm4::dimensions_of(target, block))},
          {"unit", pm4::unit_of(event.name)},
          {"meaning", or_null(pm4::meaning_of(event.name))},
          {"id", event.id},
          {"source", event.source},
          {"bits", block.bits()}};
}

Json preset_json(const pm4::Target& target, const pm4::Preset& preset, const std::vector<pm4::Event>& events) {
  Json names = Json::array();
  for (const pm4::Event& event : events) names.push_back(event.name);
  return {{"target", target.name},
          {"name", preset.name},
          {"purpose", preset.purpose},
          {"passes", pm4::plan_passes(target, events).size()},
          {"events", names}};
}

Json gpu_json(const Device& device) {
  const auto compute = [&](uint32_t ComputeNode::* member) {
    return device.compute ? Json((*device.compute).*member) : Json();
  };
  const std::string why_not = why_no_counters(device);
  return {{"gpu", device.gpu},
          {"partition", or_null(device.partition)},
          {"model", device.model},
          {"target", or_null(device.target)},
          {"render_minor", or_null(device.render_minor)},
          {"xccs", compute(&ComputeNode::xccs)},
          {"shader_engines", compute(&ComputeNode::shader_engines)},
          {"compute_units", compute(&ComputeNode::compute_units)},
          {"counters", why_not.empty()},
          {"why_no_counters", or_null(why_not)}};
}

}  // namespace

std::string to_json(const Listing& listing) {
  Json events = Json::array();
  Json presets = Json::array();
  Json gpus = Json::array();
  for (const pm4::Target* target : listing.targets) {
    for (const pm4::Event& event : listing.events_of(*target)) events.push_back(event_json(*target, event));
    for (const pm4::Preset& preset : pm4::presets()) {
      const auto members = pm4::events_of(*target, preset);
      if (!members.empty()) presets.push_back(preset_json(*target, preset, members));
    }
  }
  for (const Device& device : listing.node.devices) gpus.push_back(gpu_json(device));
  Json document;
  document["gpus"] = std::move(gpus);
  document["discovery"] = {{"reason", listing.node.status.reason}, {"detail", or_null(listing.node.status.detail)}};
  document["presets"] = std::move(presets);
  document["events"] = std::move(events);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wavemeter::cli
