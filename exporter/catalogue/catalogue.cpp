#include "exporter/catalogue/catalogue.h"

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

void render_metrics(const Snapshot& snapshot, OwnMetrics& own, exposition::Format format, std::string& out) {
  const Scrape scrape(snapshot);
  Writer writer(format, out);
  for (const Section& section : sections()) write_section(section, scrape, writer);
  own.write(writer);
  writer.finish();
}

void render_metrics(const Snapshot& snapshot, exposition::Format format, std::string& out) {
  OwnMetrics own;
  render_metrics(snapshot, own, format, out);
}

void render_kepler(const Snapshot& snapshot, exposition::Format format, std::string& out) {
  Writer writer(format, out);
  write_section(kepler_families(), Scrape(snapshot), writer);
  writer.finish();
}

}  // namespace wavemeter::catalogue
