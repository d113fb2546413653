#include "exporter/cli/pm4/encode.h"

#include <algorithm>

#include "base/text.h"
#include "config/event_selection.h"
#include "exporter/cli/common/target_argument.h"
#include "pm4/packets.h"
#include "pm4/presets.h"
#include "pm4/program.h"

namespace wavemeter::cli {
namespace {

Result<pm4::Topology> topology_of(const EncodeRequest& request, const pm4::Target& target) {
  const pm4::Topology board = pm4::example_topology(target);
  const uint32_t xccs = request.xccs.value_or(board.xccs);
  pm4::Topology topology{.xccs = xccs,
                         .shader_engines = request.shader_engines.value_or(board.shader_engines / board.xccs * xccs),
                         .arrays_per_engine = request.arrays_per_engine.value_or(board.arrays_per_engine)};
  const uint32_t arrays = topology.shader_engines * topology.arrays_per_engine;
  topology.compute_units =
      request.compute_units.value_or(board.compute_units * arrays / (board.shader_engines * board.arrays_per_engine));
  topology.l2_channels = request.l2_channels.value_or(0);
  if (request.l2_channels == 0U) return fail("--l2-channels: there must be at least one");
  for (const std::string& text : request.wgp_masks) {
    const auto mask = parse_integer<uint32_t>(text, 16);
    if (!mask) return fail("--wgp-masks: {} is not a hex number", yaml::quote(text));
    topology.active_wgps.push_back(*mask);
  }
  return topology;
}

Failure not_on_target(const std::string& name, const pm4::Target& target) {
  if (pm4::find_preset(name) != nullptr)
    return fail("{} lacks the events of the preset {}", target.name, printable(name));
  std::vector<std::string> others;
  for (const pm4::Target& other : pm4::targets()) {
    if (pm4::find_event(other, name)) others.emplace_back(other.name);
  }
  std::string message = fmt::format("unknown event {} on {}", yaml::quote(name), target.name);
  if (!others.empty()) message += fmt::format(" (it exists on {})", config::list_words(others, "and"));
  const std::string nearest = config::suggest(name, pm4::event_names(target));
  return fail("{}; {}", message,
              nearest.empty() ? fmt::format("see `wavemeter list --target {}`", target.name) : nearest);
}

Result<std::vector<pm4::Event>> events_of(const EncodeRequest& request, const pm4::Target& target) {
  config::Counters counters{.events = {}};
  for (const std::string& list : request.events) {
    for (const std::string_view name : split(list, ',')) {
      if (!trim(name).empty()) counters.events.emplace_back(trim(name));
    }
  }
  auto selection = config::select_events(counters, target);
  if (selection.skipped.empty()) return std::move(selection.events);
  return not_on_target(*std::ranges::find(counters.events, selection.skipped.front(), pm4::canonical_name), target);
}

Result<uint64_t> parse_address(const std::string& text) {
  if (const auto address = parse_integer<uint64_t>(text, 16)) return *address;
  return fail("--result-address: {} is not a hex number such as 0x2a5500100000", yaml::quote(text));
}

}  // namespace

Result<Report> encode(const EncodeRequest& request) {
  const auto target = parse_target(request.target);
  if (!target) return Failure(target.error());
  const auto topology = topology_of(request, **target);
  if (!topology) return Failure(topology.error());
  const auto events = events_of(request, **target);
  if (!events) return Failure(events.error());
  const auto address = parse_address(request.result_address);
  if (!address) return Failure(address.error());
  const auto program = pm4::build_program(**target, *topology, *events, *address);
  if (!program) return Failure(program.error());

  const std::vector<uint32_t>* stream = &program->stop;
  if (request.phase == "start") stream = &program->start;
  if (request.phase == "read") stream = &program->read;
  Report report;
  for (const pm4::Packet& packet : pm4::split_packets(*stream)) {
    for (const uint32_t dword : packet.dwords) report.output += fmt::format("{:08x} ", dword);
    report.output.back() = '\n';
  }
  return report;
}

}  // namespace wavemeter::cli
