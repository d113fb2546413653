#pragma once

#include <string>
#include <vector>

#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

// What /metrics serves of a snapshot, in order.
std::vector<Section> sections();

void write_section(const Section& section, const Scrape& scrape, Writer& out);
void write_metrics(const Snapshot& snapshot, Writer& out);

// A whole scrape, in place of the content of `out`.
void render_metrics(const Snapshot& snapshot, exposition::Format format, std::string& out);

}  // namespace wavemeter::catalogue
