#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "exporter/cli/common/gpu_need.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/doctor/doctor_checks.h"
#include "exporter/cli/doctor/doctor_report.h"
#include "exporter/cli/doctor/self_test_checks.h"
#include "exporter/cli/stat/stat_output.h"
#include "exporter/cli/top/top_screen.h"
#include "exporter/status/json.h"
#include "pm4/targets.h"

namespace wavemeter::cli {
namespace {

using pm4::Dimension;
using status::GpuView;
using status::NodeView;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kHostile = "\x1b]0;owned\x07\x1b[2J\r\n\xff\xc2\x9b";

// Two SEs of two SAs of two WGPs, of which (1, 1, 0) is fused off. Every cell has counted `per_cell` in `seconds`.
GpuView gpu_at(double seconds, uint64_t per_cell) {
  GpuView gpu{.gpu = "0000:03:00.0", .model = "Radeon", .target = "gfx1200", .max_clock_mhz = 2500, .counting = true};
  gpu.topology = {.shader_engines = 2, .arrays_per_engine = 2, .compute_units = 14, .active_wgps = {3, 3, 3, 2}};
  gpu.last_read_seconds = seconds;
  status::Counts waves{.event = "sq_waves", .total = 7 * per_cell, .dimensions = {"se", "sa", "wgp"}};
  waves.cells = pm4::cells_of(*pm4::find_block(*pm4::find_target("gfx1200"), "SQ"), *gpu.topology);
  waves.values.assign(waves.cells.size(), per_cell);
  const auto cycles = static_cast<uint64_t>(seconds * 2e9);
  gpu.events = {{.name = "sq_waves", .seconds = seconds, .counts = waves},
                {.name = "grbm_count",
                 .seconds = seconds,
                 .counts = status::Counts{"grbm_count", cycles, 0, {}, {{}}, {cycles}}}};
  gpu.sensors.clock_hertz = 2e9;
  return gpu;
}

GpuView with_process(GpuView gpu, int32_t pid, uint64_t waves, const std::vector<int32_t>& ancestors = {}) {
  const status::UsageView usage{.active_seconds = static_cast<double>(waves) / 700,
                                .method = "sole",
                                .present = true,
                                .counts = {{"sq_waves", waves, 0, {}, {{}}, {waves}}}};
  gpu.processes.push_back({.pid = pid, .comm = kHostile, .workload = 9, .ancestors = ancestors, .usage = usage});
  gpu.workloads.push_back({.id = 9, .name = "\u65e5\u672c" + kHostile + std::string(90, 'w'), .usage = usage});
  return gpu;
}

NodeView node_of(GpuView gpu) { return {.monotonic_seconds = *gpu.last_read_seconds, .gpus = {gpu}}; }

Result<std::vector<StatCounter>> plan(std::string_view text, std::optional<Dimension> per = {}) {
  return parse_event_specs(text, {}).and_then(
      [&](const auto& specs) { return plan_counters(node_of(gpu_at(0, 0)), specs, per, {}); });
}

std::string refusal(std::string_view text, std::optional<Dimension> per = {}) {
  const auto planned = plan(text, per);
  return planned ? "accepted" : planned.error().message;
}

std::string csv_of(std::string_view text, std::optional<Dimension> per, const GpuView& end) {
  StatTally tally(plan(text, per).value(), {}, node_of(gpu_at(1, 10)));
  tally.add(node_of(end));
  return format_rows(tally.take(), {.separator = ","}, std::nullopt);
}

TEST(Stat, ReadsEveryFormOfEvent) {
  const auto specs = parse_event_specs("SQ_WAVES,se=1,sa=0,TCC_HIT,amdgpu_pmu/sq_waves,se=2,sa=1,wgp=3,name=w/", {});
  ASSERT_TRUE(specs) << specs.error().message;
  std::vector<std::string> read;
  for (const EventSpec& spec : *specs) read.push_back(spec.name + ":" + describe(spec.filter) + ":" + spec.label);
  EXPECT_THAT(read, ElementsAre("sq_waves:se=1,sa=0:", "gl2c_hit::", "sq_waves:se=2,sa=1,wgp=3:w"));
}

TEST(Stat, RefusalsSayWhatExists) {
  EXPECT_THAT(refusal("sq_waves,se=2"), HasSubstr("there is no se=2 on 0000:03:00.0: sq_waves has se 0-1"));
  EXPECT_THAT(refusal("sq_waves,se=1,sa=1,wgp=0"), HasSubstr("se=1,sa=1 has wgp 1"));
  EXPECT_THAT(refusal("gl2c_hit,se=0"), HasSubstr("block GL2C has channel (0-15)"));
  EXPECT_THAT(refusal("grbm_count", Dimension::kSe), HasSubstr("one counter for the whole GPU"));
  EXPECT_THAT(refusal("sq_wavs"), HasSubstr("sq_waves"));
  EXPECT_THAT(refusal("sq_waves,core=1"), HasSubstr("xcc, se, sa, wgp, cu and channel"));
  EXPECT_THAT(refusal("sq_waves,se=-1"), HasSubstr("from 0"));
  EXPECT_THAT(refusal("sq_waves,se=99999"), HasSubstr("from 0"));
  EXPECT_THAT(refusal("sq_waves,se=0,se=1"), HasSubstr("twice"));
  EXPECT_THAT(refusal("cpu/sq_waves/"), HasSubstr("amdgpu_pmu"));
  EXPECT_THAT(refusal("amdgpu_pmu/sq_waves"), HasSubstr("second slash"));
  EXPECT_THAT(refusal("se=1"), HasSubstr("name must come first"));
  EXPECT_THAT(refusal(","), HasSubstr("needs an event"));
  EXPECT_THAT(refusal("sq_valu_mfma_busy_cycles"), HasSubstr("no GPU here has"));
}

TEST(Stat, PresetsThatOverlapGiveOneRowForEachEvent) {
  EXPECT_EQ(plan("default,minimal").value().size(), plan("default").value().size());
}

TEST(Stat, RowsHoldTheGrowthOfTheirCells) {
  EXPECT_EQ(csv_of("sq_waves", Dimension::kSe, gpu_at(3, 110)),
            "0000:03:00.0,se=0,400,waves,sq_waves,2000000000,100.00\n"
            "0000:03:00.0,se=1,300,waves,sq_waves,2000000000,100.00\n");
  EXPECT_EQ(csv_of("sq_waves,se=1,sa=1", {}, gpu_at(3, 110)),
            "0000:03:00.0,100,waves,\"sq_waves,se=1,sa=1\",2000000000,100.00\n");
}

TEST(Stat, WhatWasNotCountedIsNotZeroAndNothingIsScaledUp) {
  GpuView end = gpu_at(3, 110);
  end.events[0].seconds = 1.5;
  EXPECT_THAT(csv_of("sq_waves", {}, end), HasSubstr(",700,waves,sq_waves,500000000,25.00"));
  EXPECT_THAT(csv_of("gl2c_hit", {}, end), HasSubstr("<not counted>"));
  end.events[0].stuck = true;
  EXPECT_THAT(csv_of("sq_waves", {}, end), HasSubstr("<stuck>"));
}

TEST(Stat, KeepsTheShareOfADescendantThatHasExpired) {
  StatTally tally(plan("sq_waves").value(), std::make_shared<Family>(std::vector{50}, true),
                  node_of(with_process(gpu_at(1, 10), 51, 20, {50})));
  tally.add(node_of(with_process(with_process(gpu_at(2, 100), 51, 320, {50}), 60, 330, {1})));
  tally.add(node_of(with_process(gpu_at(3, 200), 52, 5, {51, 50})));
  EXPECT_EQ(tally.take().at(0).value, 305U);
}

TEST(Top, FitsAndShowsHostileNamesAsText) {
  const auto lines = draw_top(node_of(with_process(gpu_at(1, 10), 7, 70)),
                              node_of(with_process(gpu_at(2, 110), 7, 420)), {.event = "sq_waves", .origin = kHostile});
  EXPECT_THAT(lines, Contains(HasSubstr("SE0 99 99  SE1 99 x9")));
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr("\\x1b]0;owned"), HasSubstr("50%    50%"), HasSubstr("sole"))));
  EXPECT_THAT(lines, Each(Not(testing::ContainsRegex("[\x01-\x1f]|\xc2\x9b"))));
  for (const std::string& line : lines) EXPECT_THAT(fit(line, 80), testing::StartsWith(line));
}

TEST(Layout, CountsColumnsNotBytes) {
  EXPECT_EQ(fit("\u65e5\u672c\u8a9e", 6), "\u65e5\u672c\u8a9e");
  EXPECT_EQ(fit("\u65e5\u672c\u8a9e", 4), "\u65e5~ ");
  EXPECT_EQ(wrap("> ", "one two three", 9), "> one two\n  three\n");
  EXPECT_EQ(with_prefix(999'600), "1.00M");
  EXPECT_EQ(with_separators(1'234'567), "1,234,567");
}

TEST(Status, JsonKeepsEveryBitAndIsAscii) {
  const std::string text = status::format_json(node_of(with_process(gpu_at(1, (1ULL << 60) + 1), 7, 1)));
  EXPECT_TRUE(std::ranges::all_of(text, [](char each) { return each >= ' ' && each < 0x7f; }));
  const NodeView read = status::parse_json(text).value();
  EXPECT_EQ(read.gpus.at(0).events.at(0).counts->values.at(0), (1ULL << 60) + 1);
  EXPECT_EQ(status::format_json(read), text);
  EXPECT_FALSE(status::parse_json("{\"node\": 1}"));
}

std::vector<std::string> outcomes(const std::vector<Check>& checks) {
  std::vector<std::string> words;
  words.reserve(checks.size());
  for (const Check& each : checks)
    words.push_back(fmt::format("{} {} {}", each.name, name_of(each.verdict), each.reason));
  return words;
}

Trial good_trial() {
  return {.pid = 7,
          .run = {.waves = 700, .seconds = 2, .read_index_seconds = 2},
          .during = {gpu_at(1.5, 30), gpu_at(1.8, 40), gpu_at(2.1, 50), gpu_at(2.4, 70), gpu_at(2.9, 100)},
          .uncounted = KernelRun{.waves = 700, .seconds = 1.99},
          .waves = 700,
          .quiet = gpu_at(0.5, 10),
          .before = with_process(gpu_at(1, 10), 7, 70),
          .after = with_process(gpu_at(3, 110), 7, 770),
          .packets = PacketTrial{{90, 90}, {40, 40}, {90, 90}}};
}

template <typename Change>
std::vector<std::string> judged(Change change) {
  Trial trial = good_trial();
  change(trial);
  return outcomes(check_trial(trial));
}

TEST(SelfTest, PassesOnlyWhatAgrees) {
  EXPECT_THAT(judged([](Trial&) {}),
              ElementsAre("clock ok ok", "waves ok ok", "attribution ok ok", "packets ok ok", "older_queues ok ok",
                          "read_index ok at_completion", "overhead ok ok"));
  EXPECT_THAT(judged([](Trial& t) { t.during.back().sensors.clock_hertz = 1e9; }), Contains("clock fail mismatch"));
  EXPECT_THAT(judged([](Trial& t) { t.during.back().sensors.clock_hertz.reset(); }), Contains("clock skip no_sensor"));
  EXPECT_THAT(judged([](Trial& t) { t.during.back().events[1].seconds -= 0.3; }), Contains("clock ok ok"));
  EXPECT_THAT(judged([](Trial& t) { t.waves = 800, t.after.events[0].seconds -= 0.1; }), Contains("waves warn gap"));
  EXPECT_THAT(judged([](Trial& t) { t.waves = 701; }), Contains("waves fail mismatch"));
  EXPECT_THAT(judged([](Trial& t) { t.waves = 350; }), Contains("waves fail mismatch"));
  EXPECT_THAT(judged([](Trial& t) { t.after = with_process(gpu_at(3, 110), 7, 400); }),
              Contains("attribution fail mismatch"));
  EXPECT_THAT(judged([](Trial& t) { t.after.processes.clear(); }), Contains("attribution fail unseen"));
  EXPECT_THAT(judged([](Trial& t) { t.packets->live.stated = 45; }), Contains("packets warn mismatch"));
  EXPECT_THAT(judged([](Trial& t) { t.packets->retired.stated = 0; }), Contains("packets warn erased"));
  EXPECT_THAT(judged([](Trial& t) { t.packets->found.stated = 0; }), Contains("older_queues warn not_found"));
  EXPECT_THAT(judged([](Trial& t) { t.packets.reset(); }), Contains("packets skip not_read"));
  EXPECT_THAT(judged([](Trial& t) { t.run.read_index_seconds = 0.01; }), Contains("read_index warn at_launch"));
  EXPECT_THAT(judged([](Trial& t) { t.run.read_index_seconds.reset(); }), Contains("read_index warn late"));
  EXPECT_THAT(judged([](Trial& t) { t.uncounted->seconds = 1.5; }), Contains("overhead warn slower"));
}

TEST(SelfTest, CompanyExcusesExtraWavesButNotMissingOnes) {
  const auto launching = [](uint64_t waves) {
    return judged([&](Trial& trial) {
      trial.quiet = gpu_at(0.5, 5);
      trial.waves = waves;
    });
  };
  EXPECT_THAT(launching(600), Contains("waves warn shared"));
  EXPECT_THAT(launching(800), Contains("waves fail mismatch"));
}

TEST(Doctor, AClockThatStandsStillFailsWithoutLoad) {
  GpuView still = gpu_at(2, 0);
  EXPECT_THAT(outcomes(check_counts(node_of(gpu_at(1, 0)), node_of(still))), ElementsAre("counts ok idle"));
  still.events[1].counts = gpu_at(1, 0).events[1].counts;
  EXPECT_THAT(outcomes(check_counts(node_of(gpu_at(1, 0)), node_of(still))), ElementsAre("counts fail stuck"));
  EXPECT_THAT(outcomes(check_counts(node_of(still), node_of(still))), ElementsAre("counts fail not_read"));
}

TEST(Doctor, AMissingKubeletMattersOnlyInKubernetes) {
  const NodeView view{.collectors = {{.collector = "podresources", .reason = "no_socket"}}};
  EXPECT_THAT(outcomes(check_sources(view, false)), ElementsAre("kubelet skip no_socket"));
  EXPECT_THAT(outcomes(check_sources(view, true)), ElementsAre("kubelet warn no_socket"));
}

TEST(Doctor, PreflightWarnsOfHeatThrottlingAndFullMemory) {
  const auto outcome = [](const status::SensorView& sensors) {
    return outcomes(check_preflight({.gpus = {{.sensors = sensors}}})).at(0);
  };
  EXPECT_EQ(outcome({.celsius = {{"edge", 80}}, .critical_celsius = {{"edge", 100}}}), "preflight ok ok");
  EXPECT_EQ(outcome({.celsius = {{"edge", 97}}, .critical_celsius = {{"edge", 100}}}), "preflight warn hot");
  EXPECT_EQ(outcome({.throttled_by = std::vector<std::string>{"power"}}), "preflight warn throttled");
  EXPECT_EQ(outcome({.vram_used_bytes = 99, .vram_total_bytes = 100}), "preflight warn vram_full");
}

TEST(Doctor, ReportMergesEqualFindingsAndNamesTheOddGpu) {
  const DoctorReport report{.gpus = {{.gpu = "a"}, {.gpu = "b"}},
                            .checks = {{"access", "a", Verdict::kOk, "ok", "Fine."},
                                       {"access", "b", Verdict::kOk, "ok", "Fine."},
                                       {"counters", "b", Verdict::kFail, "hung", kHostile, "Reset it."}}};
  EXPECT_THAT(
      format_text(report, false),
      AllOf(HasSubstr("\nok    access         Fine.\nfail  counters       b: \\x1b"), HasSubstr("Fix: Reset it."),
            HasSubstr("Failed: 1 ok, 0 skip, 0 warn, 1 fail."), Not(HasSubstr("\x1b"))));
}

TEST(GpuNeed, HoldsEmptyGpusOnlyUntilTheFamilyHasSettled) {
  using Gpus = std::set<std::string>;
  const TimePoint start = Clock::now();
  GpuNeed need({"a", "b", "c"}, std::make_shared<Family>(std::vector{::getpid()}, true));
  need.note("b", {.pid = ::getppid()}, start);
  need.note_start();
  EXPECT_EQ(need.wanted(start + std::chrono::hours(1)), (Gpus{"a", "c"}));
  need.note("b", {.pid = ::getpid()}, start);
  EXPECT_EQ(need.wanted(start), (Gpus{"a", "b", "c"}));
  EXPECT_EQ(need.wanted(start + std::chrono::seconds(6)), Gpus{"b"});
  need.note_start();
  EXPECT_EQ(need.wanted(start), Gpus{"b"});
}

}  // namespace
}  // namespace wavemeter::cli
