#include "exporter/cli/list/list.h"

#include <algorithm>

#include "base/text.h"
#include "exporter/cli/common/target_argument.h"
#include "exporter/cli/list/listing.h"

namespace wavemeter::cli {
namespace {

Result<std::vector<const pm4::Target*>> choose_targets(const std::string& name, const std::vector<Device>& devices) {
  std::vector<const pm4::Target*> all;
  std::vector<const pm4::Target*> on_node;
  for (const pm4::Target& target : pm4::targets()) {
    all.push_back(&target);
    if (std::ranges::count(devices, target.name, &Device::target) > 0) on_node.push_back(&target);
  }
  if (name.empty() && !on_node.empty()) return on_node;
  if (name.empty() || to_lower(name) == "all") return all;
  return parse_target(name).map([](const pm4::Target* target) { return std::vector{target}; });
}

}  // namespace

std::vector<pm4::Event> Listing::events_of(const pm4::Target& target) const {
  auto events = pm4::events_of(target);
  if (patterns.empty()) return events;
  std::erase_if(events, [&](const pm4::Event& event) {
    const std::string names = to_lower(fmt::format("{} {} {}", event.name, pm4::amd_name(target, event), event.block));
    return std::ranges::none_of(patterns,
                                [&](const std::string& part) { return names.find(part) != std::string::npos; });
  });
  return events;
}

std::string why_no_counters(const Device& device) {
  if (pm4::find_target(device.target) == nullptr) return "no table for this chip";
  if (devices::is_virtual_function(device)) return "a virtual function";
  if (!device.compute) return "not in KFD's topology";
  return {};
}

Result<Report> list(const ListRequest& request) {
  const auto settings = config::load(request.sources);
  if (!settings) return Failure(settings.error());
  Listing listing{.node = devices::discover(settings->path.sysfs)};
  auto targets = choose_targets(request.target, listing.node.devices);
  if (!targets) return Failure(targets.error());
  listing.targets = std::move(*targets);
  for (const std::string& pattern : request.patterns) listing.patterns.push_back(to_lower(pattern));
  return Report{.output = request.json ? to_json(listing) : to_text(listing)};
}

}  // namespace wavemeter::cli
