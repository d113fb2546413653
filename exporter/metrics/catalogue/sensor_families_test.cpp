#include <gtest/gtest.h>

#include <set>

#include "base/text.h"
#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

// No capture has an Instinct board's sensors, so no scrape in another test would show a mistake in them.
TEST(SensorFamilies, EachQuantityHasOneFamilyWithTheLabelsThatTheReferenceGives) {
  Snapshot snapshot{.sensors = {.sockets = {{.gpu = "x"}}}};
  const int quantities = static_cast<int>(sensors::Quantity::kSuspended) + 1;
  for (int i = 0; i < quantities; ++i) {
    snapshot.sensors.sockets[0].samples.push_back({static_cast<sensors::Quantity>(i), "x", "x", 1.0 * i});
  }
  std::set<std::string> values;
  for (const Metric& metric : sensor_families().metrics) {
    std::string text;
    Writer out(exposition::Format::kText, text);
    out.begin(metric.family);
    metric.write(Scrape(snapshot), out);
    out.finish();

    std::string series = "\n" + std::string(metric.family.name) + "{";
    for (const std::string_view label : split(metric.family.labels, ' ')) series.append(label).append("=\"x\",");
    series.back() = '}';
    EXPECT_NE(text.find(series), std::string::npos) << text;
    EXPECT_EQ(out.samples(), 1U) << text;
    values.insert(text.substr(text.rfind(' ')));
  }
  EXPECT_EQ(std::ssize(values), quantities);
}

}  // namespace
}  // namespace wavemeter::catalogue
