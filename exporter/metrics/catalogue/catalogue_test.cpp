#include "exporter/metrics/catalogue/catalogue.h"

#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "base/files.h"
#include "collector/health/reasons.h"
#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/event_series.h"

namespace wavemeter::catalogue {
namespace {

using exposition::Family;
using exposition::Format;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

std::vector<Family> all_families() {
  std::vector<Family> families;
  std::vector<Section> all = sections();
  all.push_back(kepler_families());
  for (const Section& section : all) {
    for (const Metric& metric : section.metrics) families.push_back(metric.family);
  }
  for (const Family* family : OwnMetrics::families()) families.push_back(*family);
  return families;
}

std::string rendered(const Snapshot& snapshot) {
  std::string text;
  render_metrics(snapshot, Format::kOpenMetrics, text);
  return text;
}

// Some families appear only on rare hardware or after a fault, so no scrape in a test would show a mistake in them.
TEST(Catalogue, EveryFamilyKeepsTheRulesOfOpenMetricsAndPromtool) {
  std::set<std::string_view> stems;
  for (const Family& family : all_families()) {
    const std::string name(family.name);
    SCOPED_TRACE(name);
    EXPECT_THAT(name, MatchesRegex("(amdgpu|wavemeter|process|kepler)(_([a-z0-9]+|<event>))+"));
    EXPECT_THAT(name, Not(MatchesRegex(".*_(counter|gauge|histogram|summary)(_.*)?|.*_(count|sum|bucket|created)")));
    EXPECT_EQ(name.ends_with("_total"), family.type == Type::kCounter);
    ASSERT_TRUE(name.ends_with(suffix_of(family.type)));
    const std::string_view stem = family.name.substr(0, name.size() - suffix_of(family.type).size());
    EXPECT_TRUE(stems.insert(stem).second) << "another family has the same name in OpenMetrics";
    EXPECT_TRUE(family.unit.empty() || stem.ends_with("_" + std::string(family.unit)));
    EXPECT_FALSE(family.help.empty());
  }
}

TEST(Catalogue, TheReferenceIsCurrent) {
  const std::string path = "docs/metrics.md";
  if (std::getenv("WAVEMETER_UPDATE_DOCS") != nullptr) std::ofstream(path) << reference();
  EXPECT_EQ(read_file(path).value_or(""), reference()) << "run scripts/generate-metrics-doc";
}

// The part of a file between two lines that say so is made from the table of reasons.
void expect_generated(const std::string& path, const std::string& part) {
  const std::string text = read_file(path).value_or("");
  const size_t first = text.find("Generated from collector/health/reasons.h");
  const size_t last = text.find("End of the generated part");
  ASSERT_TRUE(first < last && last != std::string::npos) << path;
  const std::string wanted =
      text.substr(0, text.find('\n', first) + 1) + part + text.substr(text.rfind('\n', last) + 1);
  if (std::getenv("WAVEMETER_UPDATE_DOCS") != nullptr) std::ofstream(path) << wanted;
  EXPECT_EQ(read_file(path).value_or(""), wanted) << "run scripts/generate-metrics-doc";
}

TEST(Catalogue, TheHardwareAlertsAndTheirRunbookEntriesAreCurrent) {
  std::string alerts;
  std::string entries = "\n";
  for (const health::Explanation& each : health::kExplanations) {
    alerts += fmt::format("      - alert: {}\n        expr: |-\n", each.alert);
    alerts += fmt::format("          group without (reason) (amdgpu_health_info{{reason=\"{}\"}})\n", each.word);
    if (!each.from_history.empty()) {
      alerts += fmt::format(
          "          or on (job, instance, gpu) group by (job, instance, node, gpu) (\n            {}\n          )\n",
          each.from_history);
    }
    if (!each.alert_after.empty()) alerts += fmt::format("        for: {}\n", each.alert_after);
    alerts +=
        fmt::format("        labels: {{severity: {}}}\n        annotations:\n", each.critical ? "critical" : "warning");
    alerts +=
        fmt::format("          summary: GPU {{{{ $labels.gpu }}}} on {{{{ $labels.instance }}}} {}.\n", each.symptom);
    entries += fmt::format("### {}\n\n`{}`: {}\n{}\n\n", each.alert, each.word, each.when, each.remedy);
  }
  expect_generated("charts/wavemeter/rules/alerts.yaml", alerts);
  expect_generated("docs/runbook.md", entries);
}

TEST(Catalogue, SaysWhichSourceIsDownAndWhy) {
  const std::string text = rendered(
      {.statuses = {{.collector = "ebpf", .up = true, .reason = "ok"}, {"counters", "0000:03:00.0", 2, false, "hung"}},
       .reload = {.last_succeeded = false, .failures = 3}});
  EXPECT_THAT(text, HasSubstr("wavemeter_collector_up{collector=\"ebpf\"} 1\n"));
  EXPECT_THAT(text, HasSubstr(R"(wavemeter_collector_up{collector="counters",gpu="0000:03:00.0",partition="2"} 0)"));
  EXPECT_THAT(text, HasSubstr(R"(_info{collector="counters",gpu="0000:03:00.0",partition="2",reason="hung"} 1)"));
  EXPECT_THAT(text, HasSubstr("wavemeter_config_last_reload_successful 0\n"));
  EXPECT_THAT(text, HasSubstr("wavemeter_config_reloads_total{result=\"failure\"} 3\n"));
}

TEST(Catalogue, ANodeWithoutGpusHasNoGpuSeries) {
  const std::string text = rendered({});
  EXPECT_THAT(text, Not(HasSubstr("amdgpu_")));
  EXPECT_THAT(text, Not(HasSubstr("wavemeter_tls_")));
  EXPECT_THAT(text, HasSubstr("\nprocess_resident_memory_bytes "));
}

TEST(Scrape, HasLabelsOnlyForWhatIsThereAndNamed) {
  const accounting::WorkloadTotals workload{7, {{.kind = WorkloadKind::kProcess, .name = "a\"b"}}};
  const Snapshot snapshot{.devices = {{.id = 4, .gpu = "0000:03:00.0", .partition = 0}},
                          .accounting = {.devices = {{0, "0000:07:00.0"}, {1, "0000:03:00.0"}},
                                         .workloads = {std::make_shared<accounting::WorkloadTotals>(workload)}}};
  const Scrape scrape(snapshot);
  EXPECT_EQ(scrape.device(4)->text(), R"(gpu="0000:03:00.0",partition="0",)");
  EXPECT_EQ(scrape.workload(7)->text(), R"(kind="process",name="a\"b",)");
  EXPECT_EQ(scrape.device(1)->text(), R"(gpu="0000:03:00.0",)");
  EXPECT_EQ(scrape.device(0), nullptr);
  EXPECT_EQ(scrape.workload(8), nullptr);
}

TEST(EventSeries, KeepsEachEventsSamplesTogether) {
  const auto counts_of = [](const char* event, uint64_t value) {
    return EventCounts{std::make_shared<EventLayout>(EventLayout{event, {pm4::Location{}}}), {value}};
  };
  const EventCounts counts[] = {counts_of("waves", 1), counts_of("hits", 2), counts_of("waves", 3)};
  const Labels first("gpu", "a");
  const Labels second("gpu", "b");
  const Labels owner("kind", "overflow");
  EventSeries series;
  series.add(counts[0], first);
  series.add(counts[1], first);
  series.add(counts[2], second, &owner);

  std::string text;
  Writer out(Format::kText, text);
  out.begin({"x_<event>_total", Type::kCounter, "", "", "X."});
  series.write(out);
  out.finish();
  EXPECT_EQ(text, R"(# HELP x_hits_total X.
# TYPE x_hits_total counter
x_hits_total{gpu="a"} 2
# HELP x_waves_total X.
# TYPE x_waves_total counter
x_waves_total{gpu="a"} 1
x_waves_total{gpu="b",kind="overflow"} 3
)");
}

}  // namespace
}  // namespace wavemeter::catalogue
