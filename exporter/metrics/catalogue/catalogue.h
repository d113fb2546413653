#pragma once

#include <string>
#include <vector>

#include "exporter/metrics/catalogue/metric.h"
#include "exporter/metrics/catalogue/own_metrics.h"

namespace wavemeter::catalogue {

// What /metrics serves of a snapshot, in order.
std::vector<Section> sections();

void write_section(const Section& section, const Scrape& scrape, Writer& out);

// Each of these writes a whole scrape, and finishes `out`.
void write_metrics(const Snapshot& snapshot, OwnMetrics& own, Writer& out);
void write_kepler(const Snapshot& snapshot, Writer& out);
void write_dme(const Snapshot& snapshot, Writer& out);

// /metrics in place of the content of `out`, for a process that serves nothing.
void render_metrics(const Snapshot& snapshot, exposition::Format format, std::string& out);

// docs/metrics.md.
std::string reference();
// The families of /metrics/dme, for it.
std::vector<exposition::Family> dme_families();

}  // namespace wavemeter::catalogue
