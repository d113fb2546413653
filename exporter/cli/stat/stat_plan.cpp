#include "exporter/cli/stat/stat_plan.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "config/event_selection.h"
#include "config/suggestions.h"
#include "pm4/presets.h"
#include "pm4/topology.h"

namespace wavemeter::cli {
namespace {

using pm4::Dimension;
using pm4::Location;

Result<> apply_term(EventSpec& spec, std::string_view term) {
  const size_t equals = term.find('=');
  if (equals == std::string_view::npos) return fail("\"{}\" needs a value, as in se=1", term);
  const std::string key = to_lower(trim(term.substr(0, equals)));
  const std::string_view value = trim(term.substr(equals + 1));
  if (key == "name") {
    spec.label = value;
    return {};
  }
  const auto dimension = parse_dimension(key);
  if (!dimension) return Failure(dimension.error());
  if (spec.filter.has(*dimension)) return fail("{} is given twice; use one -e for each", key);
  const auto index = parse_integer<int16_t>(value, to_lower(value).starts_with("0x") ? 16 : 10);
  if (!index || *index < 0) return fail("{} needs the index of a unit, from 0, not \"{}\"", key, value);
  spec.filter[*dimension] = *index;
  return {};
}

Result<EventSpec> parse_spec(std::string_view text, const std::vector<config::CustomEvent>& custom) {
  std::string_view body = text;
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    const std::string pmu = to_lower(text.substr(0, slash));
    if (pmu != "amdgpu_pmu" && pmu != "pmu_stub") return fail("the only PMU is amdgpu_pmu, also known as pmu_stub");
    if (text.find('/', slash + 1) != text.size() - 1) return fail("it must end with its second slash");
    body = text.substr(slash + 1, text.size() - slash - 2);
  }
  EventSpec spec{.text = std::string(text)};
  for (std::string_view term : split(body, ',')) {
    const bool names_event = term.starts_with("event=") || term.find('=') == std::string_view::npos;
    if (names_event && spec.name.empty()) {
      const auto name = config::resolve_event_name(trim(term.substr(term.find('=') + 1)), custom);
      if (!name) return Failure(name.error());
      spec.name = *name;
    } else if (const auto applied = apply_term(spec, term); !applied) {
      return Failure(applied.error());
    }
  }
  if (spec.name.empty()) return fail("an event's name must come first, as in sq_waves,se=1");
  return spec;
}

// A comma starts another event, unless it is between slashes or a KEY=VALUE follows it.
std::vector<std::string> split_specs(std::string_view text) {
  std::vector<std::string> specs;
  for (std::string_view piece : split(text, ',')) {
    piece = trim(piece);
    if (piece.starts_with('{')) piece.remove_prefix(1);
    if (piece.ends_with('}')) piece.remove_suffix(1);
    const bool is_term = piece.find('=') < piece.find('/');
    if (!specs.empty() && (is_term || std::ranges::count(specs.back(), '/') == 1)) {
      specs.back().append(",").append(piece);
    } else if (!piece.empty()) {
      specs.emplace_back(piece);
    }
  }
  return specs;
}

std::vector<Location> all_cells(const pm4::Target& target, const pm4::Block& block, const pm4::Topology& topology) {
  const bool per_xcc = pm4::dimensions_of(target, block).contains(Dimension::kXcc);
  std::vector<Location> cells;
  for (uint32_t xcc = 0; xcc < topology.xccs; ++xcc) {
    for (Location cell : pm4::cells_of(block, topology)) {
      if (per_xcc) cell[Dimension::kXcc] = static_cast<int16_t>(xcc);
      cells.push_back(cell);
    }
  }
  return cells;
}

// Such as "0-3", or "0, 2 and 3" where there are gaps.
std::string indices_of(std::span<const Location> cells, Dimension dimension) {
  std::set<int> indices;
  for (const Location& cell : cells) indices.insert(cell[dimension]);
  const int first = *indices.begin();
  const int last = *indices.rbegin();
  if (last > first && last - first + 1 == std::ssize(indices)) return fmt::format("{}-{}", first, last);
  std::vector<std::string> words;
  words.reserve(indices.size());
  for (const int index : indices) words.push_back(std::to_string(index));
  return config::list_words(words, "and");
}

Error lacks(const pm4::Event& event, std::string_view target, std::span<const Location> cells, Dimension dimension) {
  std::vector<std::string> present;
  for (const Dimension each : pm4::kDimensions) {
    if (cells[0].has(each)) present.push_back(fmt::format("{} ({})", name_of(each), indices_of(cells, each)));
  }
  return {fmt::format("{} has no {} on {}: block {} has {}", event.name, name_of(dimension), target, event.block,
                      present.empty() ? "one counter for the whole GPU" : config::list_words(present, "and"))};
}

Result<> check_filter(const pm4::Event& event, const status::GpuView& gpu, std::vector<Location> cells,
                      const Location& filter) {
  for (const Dimension dimension : pm4::kDimensions) {
    if (filter.has(dimension) && !cells[0].has(dimension)) return Failure(lacks(event, gpu.target, cells, dimension));
  }
  Location outer;
  for (const Dimension dimension : pm4::kDimensions) {
    if (!filter.has(dimension)) continue;
    const std::string existing = indices_of(cells, dimension);
    std::erase_if(cells, [&](const Location& cell) { return cell[dimension] != filter[dimension]; });
    if (cells.empty()) {
      return fail("there is no {}={} on {}: {} has {} {}", name_of(dimension), filter[dimension], gpu.name(),
                  outer == Location() ? event.name : describe(outer), name_of(dimension), existing);
    }
    outer[dimension] = filter[dimension];
  }
  return {};
}

std::string label_of(const EventSpec& spec, std::string_view event) {
  if (!pm4::find_preset(spec.name)) return spec.label.empty() ? spec.text : spec.label;
  return spec.filter == Location() ? std::string(event) : fmt::format("{},{}", event, describe(spec.filter));
}

// Collects the counters, and the first reason why a spec, or --per, did not fit somewhere.
struct Planner {
  std::optional<Dimension> per;
  std::vector<StatCounter> counters;
  std::optional<Error> spec_problem;
  std::optional<Error> per_problem;
  bool per_fits = false;

  bool add(const EventSpec& spec, const status::GpuView& gpu, const pm4::Target& target, const pm4::Event& event) {
    const auto cells = all_cells(target, *pm4::find_block(target, event.block), *gpu.topology);
    if (cells.empty()) return false;
    if (const auto fits = check_filter(event, gpu, cells, spec.filter); !fits) {
      if (!spec_problem) spec_problem = fits.error();
      return false;
    }
    StatCounter counter{
        .gpu = gpu.name(), .event = event.name, .label = label_of(spec, event.name), .filter = spec.filter};
    if (per && cells[0].has(*per)) {
      per_fits = true;
      for (const Dimension dimension : pm4::kDimensions) {
        if (dimension <= *per && cells[0].has(dimension)) counter.split.insert(dimension);
      }
    } else if (per && !per_problem) {
      per_problem = lacks(event, target.name, cells, *per);
    }
    // Presets overlap.
    const auto is_twin = [&](const StatCounter& each) {
      return each.gpu == counter.gpu && each.label == counter.label;
    };
    if (spec.name != event.name && std::ranges::any_of(counters, is_twin)) return true;
    std::set<Location> places;
    for (const Location& cell : cells) {
      if (const auto place = counter.place_of(cell)) places.insert(*place);
    }
    counter.places.assign(places.begin(), places.end());
    counters.push_back(std::move(counter));
    return true;
  }

  bool add(const EventSpec& spec, const status::GpuView& gpu, const std::vector<config::CustomEvent>& custom) {
    const pm4::Target* target = pm4::find_target(gpu.target);
    bool added = false;
    if (target != nullptr && gpu.topology) {
      for (const pm4::Event& event : config::select_events({.events = {spec.name}, .custom = custom}, *target).events) {
        added |= add(spec, gpu, *target, event);
      }
    }
    if (!added) {
      counters.push_back({.gpu = gpu.name(), .label = label_of(spec, spec.name), .supported = false, .places = {{}}});
    }
    return added;
  }
};

}  // namespace

Result<Dimension> parse_dimension(std::string_view name) {
  const auto* found = std::ranges::find(pm4::kDimensions, to_lower(name), pm4::name_of);
  if (found != pm4::kDimensions.end()) return *found;
  return fail("\"{}\" is not a dimension; they are xcc, se, sa, wgp, cu and channel", name);
}

Result<std::vector<EventSpec>> parse_event_specs(std::string_view text,
                                                 const std::vector<config::CustomEvent>& custom) {
  std::vector<EventSpec> specs;
  for (const std::string& each : split_specs(text)) {
    auto spec = parse_spec(each, custom);
    if (!spec) return fail("-e {}: {}", each, spec.error().message);
    specs.push_back(std::move(*spec));
  }
  if (specs.empty()) return fail("-e needs an event; \"wavemeter list\" shows them");
  return specs;
}

std::optional<Location> StatCounter::place_of(const Location& cell) const {
  Location place;
  for (const Dimension dimension : pm4::kDimensions) {
    if (filter.has(dimension) && cell[dimension] != filter[dimension]) return std::nullopt;
    if (split.contains(dimension)) place[dimension] = cell[dimension];
  }
  return place;
}

bool StatCounter::can_use(const status::Counts& counts) const {
  return std::ranges::all_of(pm4::kDimensions, [&](Dimension dimension) {
    return (!filter.has(dimension) && !split.contains(dimension)) ||
           std::ranges::count(counts.dimensions, name_of(dimension)) != 0;
  });
}

Result<std::vector<StatCounter>> plan_counters(const status::NodeView& view, std::span<const EventSpec> specs,
                                               std::optional<Dimension> per,
                                               const std::vector<config::CustomEvent>& custom) {
  Planner planner{.per = per};
  for (const EventSpec& spec : specs) {
    bool fits = false;
    planner.spec_problem.reset();
    for (const status::GpuView& gpu : view.gpus) fits |= planner.add(spec, gpu, custom);
    if (!fits && planner.spec_problem) return fail("-e {}: {}", spec.text, planner.spec_problem->message);
  }
  if (!planner.per_fits && planner.per_problem) return fail("--per: {}", planner.per_problem->message);
  if (std::ranges::none_of(planner.counters, &StatCounter::supported)) {
    return fail("no GPU here has {}; \"wavemeter list\" shows their events",
                specs.size() == 1 ? specs[0].name : "these events");
  }
  std::ranges::stable_sort(planner.counters, {}, &StatCounter::gpu);
  return planner.counters;
}

std::string describe(const Location& location) {
  std::string text;
  for (const Dimension dimension : pm4::kDimensions) {
    if (!location.has(dimension)) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name_of(dimension), location[dimension]);
  }
  return text;
}

}  // namespace wavemeter::cli
