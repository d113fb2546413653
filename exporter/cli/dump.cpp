#include "exporter/cli/dump.h"

#include <algorithm>

#include "collector/node/collector.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/metrics/catalogue/catalogue.h"

namespace wavemeter::cli {
namespace {

constexpr Duration kCountingTime = std::chrono::seconds(1);

Result<std::string> take_scrape(exposition::Format format, const config::Settings& settings, Signals& signals) {
  Meter meter("");
  const auto obstacle = meter.start_with_what_is_free(meter.find_daemon(settings.path), settings, signals);
  if (!obstacle) return Failure(obstacle.error());
  if (*obstacle) log::warn("going without counters: {}", (*obstacle)->message);

  node::Collector& collector = *meter.collector();
  const auto first = collector.snapshot();
  if (std::ranges::any_of(first->counters.devices, &counters::DeviceCounters::counting)) signals.sleep(kCountingTime);
  if (signals.stopped_by()) return fail("interrupted");
  std::string text;
  catalogue::render_metrics(*collector.flush(), format, text);
  return text;
}

}  // namespace

Result<int> run_dump(const DumpOptions& options, const config::Settings& settings) {
  Signals signals;
  log::set_level(settings.log_level);
  const auto format = options.format == "text" ? exposition::Format::kText : exposition::Format::kOpenMetrics;
  return take_scrape(format, settings, signals).and_then(print_output).map([] { return 0; });
}

}  // namespace wavemeter::cli
