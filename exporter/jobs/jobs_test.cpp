#include <gmock/gmock.h>

#include "exporter/jobs/query.h"
#include "exporter/jobs/rows.h"
#include "exporter/jobs/tables.h"
#include "exporter/jobs/times.h"

namespace wavemeter::jobs {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

constexpr WallTime kOctober = std::chrono::sys_days(std::chrono::year(2026) / 10 / 1);

TEST(Times, EveryFormIsRead) {
  for (const char* text : {"2026-10", "2026-10-01", "2026-10-01T00:00:00Z", "2026-10-01 00:00:00", "2026-10-01T00:00",
                           "2026-10-01T02:00:00+02:00", "2026-10-01T02:00:00 02:00", "2026-09-30T19:30:00.000-04:30",
                           "1790812800", "36h"}) {
    EXPECT_EQ(parse_time(text, kOctober + 36h).value_or(WallTime()), kOctober) << text;
  }
  EXPECT_EQ(parse_time(format_time(kOctober + 250ms), {}).value(), kOctober + 250ms);
  EXPECT_EQ(format_time(kOctober + 61s), "2026-10-01T00:01:01.000Z");
}

TEST(Times, WhatIsNoTimeIsRefused) {
  for (const char* text : {"", "yesterday", "2026-02-30", "2026-13", "2026-10-01T", "2026-10-01T00:00:00+2", "-5",
                           "nan", "inf", "1790812800000", "9999-01-01"}) {
    EXPECT_FALSE(parse_time(text, kOctober)) << text;
  }
}

TEST(Query, AFaultIsNamed) {
  EXPECT_THAT(parse_query({{"by", "team"}}).error().message, HasSubstr("by: \"team\" is none of"));
  EXPECT_THAT(parse_query({{"snce", "1h"}}).error().message, HasSubstr("snce: there is no such parameter"));
  EXPECT_THAT(parse_query({{"since", "1h"}, {"until", "2h"}}).error().message, HasSubstr("later than"));
}

TEST(Rows, ANameStaysText) {
  const auto cell = [](const std::string& name) { return csv_line({{"name", name}}); };
  EXPECT_EQ(cell("plain"), "plain\n");
  EXPECT_EQ(cell("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"\n");
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", " =1"})
    EXPECT_EQ(cell(formula), "'" + formula + "\n");
  EXPECT_EQ(json_line({{"name", std::string("\"\n\xFF")}}), "{\"name\":\"\\\"\\n\xEF\xBF\xBD\"}\n");
  EXPECT_THAT(table_line({.labels = {.kind = WorkloadKind::kProcess, .name = "\x1b[2J"}}), HasSubstr("\\x1b[2J"));
}

TEST(Rows, WhatWasNotMeasuredIsNotZero) {
  EXPECT_THAT(json_line(row_of("node", {})),
              HasSubstr(R"("active_joules":null,"idle_joules":null,"peak_vram_bytes":null)"));
  EXPECT_THAT(csv_line(row_of("node", {})), HasSubstr("0.0,,,,,false,{}"));
}

TEST(Summary, SaysHowWellEachGpuWasUsed) {
  JobSummary summary;
  EXPECT_EQ(summary.text("7", "node"), "Job 7 on node used no GPU.\n");
  const JobRecord day{.owner = {"alice", "physics", "gpu"},
                      .gpu = "a",
                      .active = 45min,
                      .estimated = 9min,
                      .allocated = 1h,
                      .energy = Energy{3'600'000'000, 3'600'000'000},
                      .peak_vram_bytes = 1 << 30,
                      .peak_gtt_bytes = 2U << 30};
  for (const JobRecord& record : {day, day, JobRecord{.gpu = "b", .allocated = 2h}}) summary.add(record);
  EXPECT_EQ(summary.text("7", "node"), R"(Job 7 on node, user alice, account physics, partition gpu
GPU             ALLOCATED     ACTIVE  USED     ENERGY  PEAK VRAM   PEAK GTT
a               2:00:00.0  1:30:00.0   75%    4.00 Wh   1.00 GiB   2.00 GiB
b               2:00:00.0  0:00:00.0    0%          -          -          -
all             4:00:00.0  1:30:00.0   38%    4.00 Wh   1.00 GiB   2.00 GiB
It never used 1 of its 2 GPUs.
20% of its active time is estimated.
)");
}

TEST(Summary, ScalesUpWhatWasCountedForPartOfTheTime) {
  // 100 GB/s for an hour, counted in turns with other events, and then an hour in which it was not counted.
  const JobRecord first{.gpu = "a",
                        .board = {"gfx90a", 104, 416, 1, 1700, 4096, 1600, 1},
                        .active = 1h,
                        .allocated = 1h,
                        .events = {{"tcc_ea_rdreq", 1800 * 100'000'000'000 / 64}, {"tcc_ea_rdreq_32b", 0}},
                        .missed = {{"tcc_ea_rdreq", Duration(30min).count()}}};
  EXPECT_THAT(json_line(row_of("node", first)), HasSubstr(R"("figures":{"mem_read":100000000000.0})"));
  JobSummary summary;
  summary.add(first);
  summary.add({.gpu = "a", .board = first.board, .active = 1h, .allocated = 1h});
  EXPECT_THAT(summary.text("7", "node"), HasSubstr("On a, Memory reads 100 GB/s (6% of the peak)."));
}

}  // namespace
}  // namespace wavemeter::jobs
