#include "exporter/metrics/catalogue/catalogue.h"

namespace wavemeter::catalogue {

std::vector<Section> sections() {
  return {device_families(), counter_families(),  workload_families(), sensor_families(),
          energy_families(), activity_families(), health_families()};
}

void write_section(const Section& section, const Scrape& scrape, Writer& out) {
  for (const Metric& metric : section.metrics) {
    out.begin(metric.family);
    metric.write(scrape, out);
  }
}

void write_metrics(const Snapshot& snapshot, OwnMetrics& own, Writer& out) {
  const Scrape scrape(snapshot);
  for (const Section& section : sections()) write_section(section, scrape, out);
  own.write(out);
  out.finish();
}

void write_kepler(const Snapshot& snapshot, Writer& out) {
  write_section(kepler_families(), Scrape(snapshot), out);
  out.finish();
}

void render_metrics(const Snapshot& snapshot, exposition::Format format, std::string& out) {
  OwnMetrics own;
  Writer writer(format, out);
  write_metrics(snapshot, own, writer);
}

}  // namespace wavemeter::catalogue
