#pragma once

#include <span>
#include <string_view>

#include "exporter/metrics/catalogue/scrape.h"
#include "exporter/metrics/exposition/writer.h"

namespace wavemeter::catalogue {

using exposition::Labels;
using exposition::Type;
using exposition::Writer;

// A family and the code that writes its samples. Scrapes and docs/metrics.md both come from these:
//
//   constexpr Metric kMetrics[] = {
//       {{"amdgpu_simds", Type::kGauge, /*unit=*/"", /*labels=*/"device", "SIMD units of the device."},
//        [](const Scrape& scrape, Writer& out) {
//          for (const Device& device : scrape.snapshot().devices) out.sample(..., *scrape.device(device.id));
//        }},
//   };
struct Metric {
  exposition::Family family;
  void (*write)(const Scrape& scrape, Writer& out) = nullptr;  // the family has been begun
};

// The families of one source, and a chapter of the reference.
struct Section {
  std::string_view title;
  std::string_view introduction;  // Markdown; may be empty
  std::span<const Metric> metrics;
};

// Each is defined in the file of the same name.
Section device_families();
Section counter_families();
Section workload_families();
Section sensor_families();
Section energy_families();
Section activity_families();
Section health_families();
Section kepler_families();  // served apart, at /metrics/kepler

}  // namespace wavemeter::catalogue
