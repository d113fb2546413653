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

void write_metrics(const Snapshot& snapshot, Writer& out) {
  const Scrape scrape(snapshot);
  for (const Section& section : sections()) write_section(section, scrape, out);
}

void render_metrics(const Snapshot& snapshot, exposition::Format format, std::string& out) {
  Writer writer(format, out);
  write_metrics(snapshot, writer);
  writer.finish();
}

}  // namespace wavemeter::catalogue
