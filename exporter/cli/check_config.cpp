#include "exporter/cli/check_config.h"

#include "config/event_selection.h"
#include "config/suggestions.h"
#include "exporter/http/server.h"
#include "pm4/program.h"

namespace wavemeter::cli {
namespace {

std::string describe_counting(const config::Counters& counters, const pm4::Target& target) {
  const auto selection = config::select_events(counters, target);
  const size_t events = selection.events.size();
  const size_t passes = pm4::plan_passes(target, selection.events).size();
  std::string line = fmt::format("# {}: {} event{} in {} pass{}", target.name, events, events == 1 ? "" : "s", passes,
                                 passes == 1 ? "" : "es");
  if (!selection.skipped.empty()) line += "; it lacks " + config::list_words(selection.skipped, "and");
  return line + "\n";
}

}  // namespace

Result<Report> check_config(const config::Sources& sources) {
  const auto settings = config::load(sources);
  if (!settings) return Failure(settings.error());
  if (const auto web = http::check(settings->web); !web) return Failure(web.error());
  Report report{.output = config::to_yaml(*settings)};
  if (settings->collector.counters) {
    for (const pm4::Target& target : pm4::targets()) report.output += describe_counting(settings->counters, target);
  }
  return report;
}

}  // namespace wavemeter::cli
