#include "exporter/figures/figures.h"

#include <gmock/gmock.h>

#include "pm4/targets.h"

namespace wavemeter::figures {
namespace {

using testing::HasSubstr;

// An MI300X: 163.4 TFLOP/s of FP32, 1307 of FP16 and 5.3 TB/s, by its data sheet.
Work always_active() {
  Work work{.board = {"gfx942", 304, 1216, 8, 2100, 8192, 1300, 1}, .seconds = 10, .active_seconds = 10};
  for (const std::string& event : events_for(choose(std::vector<std::string>{"all"}).value(), "gfx942")) {
    work.rates[event] = 0;
  }
  return work;
}

Work with_roofs(double compute, double memory) {
  Work work = always_active();
  work.rates["sq_valu_mfma_busy_cycles"] = compute * 1216 * 2.1e9;
  work.rates["tcc_ea0_rdreq"] = memory * 5.3248e12 / 64;
  return work;
}

TEST(Figures, AreSharesOfTheDataSheetsPeaks) {
  Work work = with_roofs(0, 0.5);
  work.rates["sq_insts_valu_fma_f32"] = 40.85e12 / 128;
  work.rates["sq_insts_valu_mfma_mops_f32"] = 40.85e12 / 512;
  work.rates["sq_insts_valu_mfma_mops_f16"] = 130.7e12 / 512;
  const Assessment all = assess(work);
  EXPECT_EQ(describe(*all.find("flops_f32")), "FP32 81.7 TFLOP/s (50% of the peak)");
  EXPECT_EQ(describe(*all.find("flops_f16")), "FP16 131 TFLOP/s (10% of the peak)");
  EXPECT_EQ(describe(*all.find("mem_read")), "Memory reads 2662 GB/s (50% of the peak)");
  EXPECT_NEAR(all.find("flops")->value.value_or(0), 212.4, 0.01);

  work.board.partitions = 2;
  EXPECT_NEAR(assess(work).find("mem_read")->of_peak.value_or(0), 1, 1e-9);
}

TEST(Figures, NameWhatIsMissing) {
  Work work = with_roofs(0.1, 0.5);
  work.rates.erase("gl2c_miss");
  work.absences["gl2c_miss"] = "stuck";
  work.rates.erase("sq_insts_valu_add_f64");
  work.rates.erase("tcc_ea0_rdreq_32b");
  const Assessment all = assess(work);
  EXPECT_EQ(all.find("l2_hit")->missing, "gl2c_miss is stuck");
  EXPECT_EQ(all.find("flops_f64")->missing, "sq_insts_valu_add_f64 is not counted");
  EXPECT_FALSE(all.find("flops")->value);
  EXPECT_EQ(all.find("mem_read")->name, "mem_read_at_most");
  EXPECT_EQ(all.find("occupancy")->missing, "there was no such work");
  EXPECT_FALSE(shown_values(work).contains("l2_hit"));
}

TEST(Figures, EveryTargetHasEventsForAHitRateAndAVerdict) {
  for (const pm4::Target& target : pm4::targets()) {
    for (const std::string_view name : {std::string_view("l2_hit"), kComputeRoof, kMemoryRoof}) {
      EXPECT_TRUE(events_of(name, target.name)) << name << " on " << target.name;
    }
  }
  EXPECT_EQ(assess({.board = {"gfx803"}, .seconds = 1}).find("l2_hit")->missing, "gfx803 has no events for it");
}

TEST(Verdict, IsTheNearerRoofWhileActive) {
  EXPECT_EQ(assess(with_roofs(0.8, 0.3)).verdict.word, "compute-bound");
  EXPECT_EQ(assess(with_roofs(0.3, 0.8)).verdict.word, "memory-bound");
  EXPECT_THAT(assess(with_roofs(0.1, 0.05)).verdict.reason, HasSubstr("latency"));

  Work shared = with_roofs(0.2, 0.05);
  shared.active_seconds = 2.5;
  shared.others_seconds = 7.5;
  EXPECT_EQ(assess(shared).verdict.reason,
            "while active it uses 80% of the compute units and 20% of the memory bandwidth");
  shared.add_rate("gl2c_hit", 10, 4, 1);
  EXPECT_THAT(assess(shared).verdict.reason, HasSubstr("up to 40% of its counts may be a neighbour's"));
}

TEST(Verdict, TellsIdleFromLaunchBound) {
  Work work = with_roofs(0.001, 0.001);
  work.active_seconds = 0.2;
  work.launches = 10;
  EXPECT_EQ(assess(work).verdict.word, "idle");
  work.launches = 40'000;
  EXPECT_EQ(assess(work).verdict.word, "launch-bound");
  work.active_seconds = 10;
  work.launches = 2e6;
  EXPECT_THAT(assess(work).verdict.reason, HasSubstr("only 5 us"));
}

TEST(Verdict, NeedsBothRoofsUnlessOneIsNear) {
  for (const auto& [memory, word] : {std::pair{0.4, ""}, {0.7, "memory-bound"}}) {
    Work work = with_roofs(0, memory);
    work.rates.erase("sq_active_inst_valu");
    EXPECT_EQ(assess(work).verdict.word, word);
  }
}

}  // namespace
}  // namespace wavemeter::figures
