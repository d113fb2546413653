#include "exporter/cli/stat/stat_setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "collector/sources/devices/discovery.h"
#include "config/event_selection.h"
#include "exporter/cli/common/text_layout.h"

namespace wavemeter::cli {
namespace {

using status::GpuView;
using status::NodeView;

// Events that take turns each get one within a second. Shorter turns would cut more bursts in two.
constexpr Duration kWindowForFigures = std::chrono::milliseconds(250);

// Shares are split by waves, so these are counted even where no figure needs them.
std::set<std::string> figure_events(const StatRequest& request, std::string_view target) {
  if (request.choice.empty()) return {};
  std::set<std::string> events = figures::events_for(request.choice, target);
  events.emplace("sq_waves");
  return events;
}

Result<std::vector<StatCounter>> plan_all(const NodeView& view, const StatRequest& request,
                                          const config::Settings& settings) {
  auto counters = request.specs.empty() ? std::vector<StatCounter>()
                                        : plan_counters(view, request.specs, request.per, settings.counters.custom);
  if (!counters) return counters;
  for (const GpuView& gpu : view.gpus) {
    for (const std::string& event : figure_events(request, gpu.target)) {
      counters->push_back({.gpu = gpu.name(),
                           .event = event,
                           .label = event,
                           .supported = gpu.topology.has_value(),
                           .shown = request.shows_their_events,
                           .places = {{}}});
    }
  }
  return counters;
}

// Plans for the GPUs that the meter shows.
Result<StatSetup> make_plan(Meter& meter, const StatRequest& request, const config::Settings& settings) {
  auto counters = meter.view("").and_then([&](const NodeView& view) { return plan_all(view, request, settings); });
  if (!counters) return Failure(counters.error());
  std::set<std::string> events;
  for (const StatCounter& counter : *counters) events.insert(counter.event);
  std::string query = fmt::format("events={}{}", fmt::join(events, ","), request.family ? "&shares=cells" : "");
  return (request.needs_energy() ? meter.fresh_view_with_energy(query) : meter.fresh_view(query))
      .map([&](NodeView start) { return StatSetup{*counters, query, std::move(start)}; });
}

bool is_held_for(std::string_view reason, const NodeView& view, const GpuView& gpu) {
  const SourceStatus* cause = why_not_counting(view, gpu);
  return cause != nullptr && cause->reason == reason;
}

// Whether the daemon already counts this all the time, and in enough detail, or nobody may.
bool is_covered(const StatCounter& counter, const NodeView& view, bool shares) {
  const GpuView* gpu = view.find(counter.gpu);
  if (!counter.supported || (gpu != nullptr && is_held_for("paused", view, *gpu))) return true;
  if (gpu == nullptr || !gpu->counting || gpu->passes > 1) return false;
  const status::EventView* event = gpu->find(counter.event);
  if (event == nullptr || !event->counts || !counter.can_use(*event->counts)) return false;
  if (!shares || counter.can_use({})) return true;
  return std::ranges::any_of(gpu->workloads, [&](const status::WorkloadView& workload) {
    return std::ranges::any_of(workload.usage.counts, [&](const status::Counts& share) {
      return share.event == counter.event && counter.can_use(share);
    });
  });
}

config::Settings own_settings(config::Settings settings, const StatRequest& request) {
  settings.collector.sensors = settings.collector.sensors && request.needs_energy();
  settings.collector.podresources = false;
  settings.counters.events.clear();
  settings.counters.dimensions = kEveryDimension;
  settings.workloads = {.dimensions = {}};
  for (const EventSpec& spec : request.specs) {
    settings.counters.events.push_back(spec.name);
    for (const pm4::Dimension dimension : pm4::kDimensions) {
      if (spec.filter.has(dimension) || dimension <= request.per) settings.workloads.dimensions.insert(dimension);
    }
  }
  if (request.choice.empty()) return settings;
  if (!settings.counters.window) settings.counters.window = kWindowForFigures;
  std::set<std::string> events = figure_events(request, "");
  for (const Device& device : devices::discover(settings.path.sysfs).devices) {
    events.merge(figure_events(request, device.target));
  }
  settings.counters.events.insert(settings.counters.events.end(), events.begin(), events.end());
  return settings;
}

Result<> check_counting(const NodeView& view) {
  if (std::ranges::any_of(view.gpus,
                          [&](const GpuView& gpu) { return gpu.counting || is_held_for("standby", view, gpu); }))
    return {};
  const SourceStatus* cause = view.gpus.empty() ? view.status_of("devices", {}) : why_not_counting(view, view.gpus[0]);
  if (cause == nullptr) return fail("no GPU can be counted; \"wavemeter doctor\" says why");
  return fail("no GPU can be counted ({}): {} {}", cause->reason, sentence(cause->detail), cause->remedy);
}

}  // namespace

Result<StatRequest> parse_request(const StatOptions& options, const config::Settings& settings,
                                  std::shared_ptr<const Family> family) {
  auto choice = figures::choose(options.figures);
  if (!choice) return fail("-M: {}", choice.error().message);
  StatRequest request{.family = std::move(family),
                      .choice = *choice,
                      .shows_figures = !choice->empty() || (options.format.is_table() && options.interval_ms == 0),
                      .shows_their_events = options.verbosity > 0};
  const bool by_default = options.events.empty() && (choice->empty() || !options.per.empty());
  for (const std::string& text : by_default ? settings.counters.events : options.events) {
    const auto specs = parse_event_specs(text, settings.counters.custom);
    if (!specs) return Failure(specs.error());
    request.specs.insert(request.specs.end(), specs->begin(), specs->end());
  }
  if (options.per.empty()) return request;
  const auto per = parse_dimension(options.per);
  if (!per) return fail("--per: {}", per.error().message);
  request.per = *per;
  return request;
}

Result<StatSetup> set_up(Meter& meter, const StatRequest& request, const config::Settings& settings, Signals& signals) {
  const auto has_daemon = meter.find_daemon(settings.path);
  if (!has_daemon) return Failure(has_daemon.error());
  if (*has_daemon && meter.view("").and_then(check_counting)) {
    auto setup = make_plan(meter, request, settings);
    const auto covered = [&](const StatCounter& each) {
      return is_covered(each, setup->start, request.family != nullptr);
    };
    if (!setup || std::ranges::all_of(setup->counters, covered)) return setup;
  }
  return meter.start_collector(own_settings(settings, request), signals, Watch{.family = request.family})
      .and_then([&] { return meter.view(""); })
      .and_then(check_counting)
      .and_then([&] { return make_plan(meter, request, settings); });
}

std::string describe_setup(const Meter& meter, const StatSetup& setup, const config::Settings& settings,
                           int verbosity) {
  std::string text;
  for (const GpuView& gpu : setup.start.gpus) {
    const SourceStatus* cause = gpu.counting ? nullptr : why_not_counting(setup.start, gpu);
    text +=
        fmt::format("{} ({}): {}\n", gpu.name(), gpu.target,
                    cause != nullptr ? sentence(cause->detail)
                                     : fmt::format("counted by {} in {} pass{}, in windows of {:.0f} ms",
                                                   meter.collector() != nullptr ? "this command" : "the daemon",
                                                   gpu.passes, gpu.passes == 1 ? "" : "es", 1e3 * gpu.window_seconds));
    const pm4::Target* target = pm4::find_target(gpu.target);
    if (verbosity < 2 || target == nullptr) continue;
    config::Counters counted{.events = {}, .custom = settings.counters.custom};
    for (const StatCounter& counter : setup.counters) {
      if (counter.gpu == gpu.name() && counter.supported) counted.events.push_back(counter.event);
    }
    for (const pm4::Event& event : config::select_events(counted, *target).events) {
      text += fmt::format("  {}: block {}, event {} ({})\n", event.name, event.block, event.id, event.source);
    }
  }
  return text;
}

}  // namespace wavemeter::cli
