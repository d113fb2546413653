#include <gmock/gmock.h>

#include "test/support/accounting_rig.h"

namespace wavemeter::accounting {
namespace {

using namespace std::chrono_literals;
using testing::AccountingRig;
using ::testing::ElementsAre;
using testing::layout_of;
using testing::total_of;

constexpr WorkloadId kA = 2;
constexpr WorkloadId kB = 3;
constexpr WorkloadId kC = 4;
const std::vector<std::pair<int, int>> kAlways = {{0, 100}};

// A makes 100 counts a millisecond and B 10. The device is idle in the end.
void learn_rates(AccountingRig& rig) {
  rig.run(10000, {{kA, kAlways}, {kB}});
  rig.run(1000, {{kA}, {kB, kAlways}});
  rig.run(0, {{kA}, {kB}});
}

TEST(Methods, ALoneWorkloadGetsEverythingEvenUnseen) {
  AccountingRig rig;
  rig.run(700, {{kA, {{10, 40}}}});
  rig.run(0, {{kA}});
  rig.run(50, {{kA}});
  EXPECT_EQ(rig.total(kA), 750);
  EXPECT_EQ(rig.total(kUnattributed), 0);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(130ms, 0ms, 0ms, 0ms));
}

TEST(Methods, WorkThatJustReachesIntoAWindowIsNotChargedAllOfItsTime) {
  AccountingRig rig;
  rig.run(7, {{.workload = kA, .fringe = 4ms}});
  rig.run(1000, {{kA, kAlways}});
  rig.run(3, {{.workload = kA, .fringe = 2ms}});
  EXPECT_EQ(rig.total(kA), 1010);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(103ms, 0ms, 0ms, 0ms));
}

TEST(Methods, TheOnlyActiveOneIsSole) {
  AccountingRig rig;
  rig.run(700, {{kA, {{10, 40}, {30, 60}}}, {kB}});
  EXPECT_EQ(rig.total(kA), 700);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 50ms, 0ms, 0ms));
  EXPECT_THAT(rig.usage(kB).events.at(0).values, ElementsAre(0));
}

TEST(Methods, WithoutRatesOverlapIsSplitByTime) {
  AccountingRig rig;
  rig.run(1500, {{kA, kAlways}, {kB, {{50, 100}}}});
  EXPECT_NEAR(rig.share(kA), 1000, 1);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 0ms, 0ms, 75ms));
  EXPECT_THAT(rig.usage(kB).active, ElementsAre(0ms, 0ms, 0ms, 25ms));
}

TEST(Methods, OccupancyWeighsWhereRatesAreUnknown) {
  AccountingRig rig;
  rig.run(4000, {{kA, {}, true, 30}, {kB, {}, true, 10}, {kC, {}, true, 0}});
  EXPECT_NEAR(rig.share(kA), 3000, 1);
  EXPECT_EQ(rig.share(kC), 0);
  EXPECT_EQ(rig.usage(kA).last_method, Method::kEstimated);
}

TEST(Methods, LearnedRatesWeighOverlap) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(11000, {{kA, kAlways, false, 1}, {kB, kAlways, false, 60}});
  EXPECT_NEAR(rig.share(kB), 1000, 1);
  rig.run(5500, {{kA, kAlways}, {kB, kAlways}});  // both at half speed
  EXPECT_NEAR(rig.share(kB), 500, 1);
}

TEST(Methods, RatesFollowAWorkloadThatChanges) {
  AccountingRig rig;
  learn_rates(rig);
  for (int window = 0; window < 60; ++window) rig.run(1000, {{kA, kAlways}, {kB}});
  rig.run(2000, {{kA, kAlways}, {kB, kAlways}});
  EXPECT_NEAR(rig.share(kB), 1000, 10);
}

TEST(Methods, ANewcomerGetsWhatAKnownRateCannotExplain) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(9000, {{kB, kAlways}, {kC, kAlways}});
  EXPECT_NEAR(rig.share(kC), 8000, 1);
}

TEST(Methods, ANewcomerGetsNothingOfTheTimeThatAKnownRateRanAlone) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(8200, {{kA, {{0, 80}}, true}, {kC, {{80, 100}}, true}});
  EXPECT_GE(rig.share(kA), 6999);
}

TEST(Methods, ASpanThatOverhangsTheWindowTakesNothing) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(1000, {{kA, {{0, 8}}}, {kB, kAlways}});
  EXPECT_LE(rig.share(kA), 1);
}

TEST(Methods, DoubtIsNeverSoleAndTeachesNoRate) {
  AccountingRig rig;
  for (int window = 0; window < 5; ++window) rig.run(1000, {{kA, kAlways}, {kB, {}, true}});
  EXPECT_EQ(rig.usage(kA).last_method, Method::kEstimated);
  EXPECT_NEAR(rig.share(kB), 500, 1);
}

TEST(Methods, ALateReadOfAQueueThatStayedBusyTeachesItsRate) {
  AccountingRig rig;
  rig.run(10000, {{kA, kAlways, true}, {kB}});
  rig.run(1000, {{kA}, {kB, kAlways, true}});
  rig.run(11000, {{kA, kAlways}, {kB, kAlways}});
  EXPECT_NEAR(rig.share(kB), 1000, 1);
}

TEST(Methods, TheCountSettlesDoubtOnceRatesAreKnown) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(1000, {{kA, {}, true}, {kB, kAlways}});
  EXPECT_LE(rig.share(kA), 1);
}

TEST(Methods, DoubtOnAnIdleDeviceIsNotActiveTime) {
  AccountingRig rig;
  rig.run(0, {{kA, {}, true}, {kB, {}, true}});
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 0ms, 0ms, 0ms));
}

TEST(ReadIndexAhead, LoadWithNothingPendingGoesToTheLatestSubmitter) {
  AccountingRig rig;
  rig.run(1000, {{kA, {{0, 20}}}, {kB, {{30, 60}}}});
  rig.run(1000, {{kA}, {kB}});
  EXPECT_EQ(rig.share(kB), 1000);
  EXPECT_EQ(rig.usage(kB).last_method, Method::kEstimated);
}

TEST(ReadIndexAhead, AHiddenTailIsFoundBesideTheNextTurn) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(10000, {{kA, kAlways}, {kB}});
  rig.run(5500, {{kA}, {kB, {{50, 100}}}});
  EXPECT_NEAR(rig.share(kA), 5000, 20);
}

TEST(ReadIndexAhead, KernelsLongerThanAWindowStillTeachTheirRate) {
  AccountingRig rig;
  const auto one_kernel = [&](WorkloadId busy, WorkloadId idle, uint64_t count) {
    rig.run(count, {{busy, {{0, 5}}}, {idle}});
    for (int window = 0; window < 40; ++window) rig.run(count, {{busy}, {idle}});
    rig.run(0, {{busy}, {idle}});
  };
  one_kernel(kB, kA, 1000);
  one_kernel(kA, kB, 10000);
  rig.run(10000, {{kA, {{0, 5}}}, {kB}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 100ms);
  rig.run(10000, {{.workload = kA, .fringe = 2ms}, {kB}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 100ms);
  rig.run(5500, {{kA}, {kB, {{50, 55}}}});
  EXPECT_NEAR(rig.share(kA), 5000, 100);
}

TEST(ReadIndexAhead, OneWindowOfUnseenLoadProvesNothing) {
  AccountingRig rig;
  rig.run(1000, {{kA, kAlways}});
  rig.run(1, {{kA}});
  rig.run(300, {{kA, {{0, 30}}}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 30ms);
}

TEST(ReadIndexAhead, WhatOnceSeemedSoIsForgotten) {
  AccountingRig rig;
  rig.run(1000, {{kA, kAlways}});
  for (int window = 0; window < 3; ++window) rig.run(1000, {{kA}});
  rig.run(300, {{kA, {{0, 30}}}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 100ms);
  for (int window = 0; window < 110; ++window) rig.run(300, {{kA, {{0, 30}}}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 30ms);
}

TEST(ReadIndexAhead, AnIdleWindowEndsTheClaim) {
  AccountingRig rig;
  learn_rates(rig);
  rig.run(300, {{kA}, {kB}});
  EXPECT_EQ(rig.share(kUnattributed), 300);
  EXPECT_EQ(rig.shares.workloads.front().active, 100ms);
}

TEST(Unattributed, TakesAnEmptyDeviceAndUnverifiedProcesses) {
  AccountingRig rig;
  rig.run(5, {});
  rig.run(100, {{kUnattributed, kAlways, false, {}, 77}, {kA}});
  EXPECT_EQ(rig.total(kUnattributed), 105);
}

TEST(Rounding, RareEventsAreNotAllGivenToOneSide) {
  AccountingRig rig;
  rig.layout = layout_of("sq_waves", 4);
  for (int window = 0; window < 1000; ++window) rig.run(1, {{kA, kAlways}, {kB, {{0, 25}}}});
  EXPECT_NEAR(rig.total(kB), 800, 80);
}

TEST(Processes, ThoseOfOneWorkloadAreToldApart) {
  AccountingRig rig;
  rig.run(10000, {{kA, kAlways, false, {}, 1}, {kA, {}, false, {}, 2}});
  rig.run(1000, {{kA, {}, false, {}, 1}, {kA, kAlways, false, {}, 2}});
  rig.run(11000, {{kA, kAlways, false, {}, 1}, {kA, kAlways, false, {}, 2}});
  const auto processes = rig.books.snapshot().processes;
  EXPECT_NEAR(total_of(processes.at(1)->devices.at(0)), 2000, 1);
  EXPECT_THAT(processes.at(1)->devices.at(0).active, ElementsAre(0ms, 100ms, 0ms, 50ms));
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(300ms, 0ms, 0ms, 0ms));
  EXPECT_FALSE(processes.at(1)->has_series);
}

TEST(Processes, PastTheirLimitTheWorkloadLosesNothing) {
  AccountingRig rig({.collector = {.processes = true}, .workloads = {.max_series = 140}});
  std::vector<testing::Tenant> crowd;
  for (int32_t pid = 1; pid <= 2048 + 5; ++pid) {
    crowd.push_back({kA, kAlways, false, {}, pid});
  }
  rig.run(1'000'000, crowd);
  const AccountingSnapshot snapshot = rig.books.snapshot();
  EXPECT_EQ(rig.total(kA), 1'000'000);
  EXPECT_EQ(snapshot.processes.size(), 2048);
  EXPECT_EQ(std::ranges::count_if(snapshot.processes, &ProcessTotals::has_series), 10);
  EXPECT_EQ(snapshot.untracked_processes, crowd.size() - 10);
}

TEST(Processes, ThoseThatHaveLeftMakeRoomForSeries) {
  AccountingRig rig({.collector = {.processes = true}, .workloads = {.max_series = 30}});
  for (int32_t pid = 1; pid <= 10; ++pid) {
    rig.run(1, {{kA, kAlways, false, {}, pid}});
    EXPECT_TRUE(rig.books.snapshot().processes.back()->has_series) << pid;
    rig.leave(pid);
  }
}

TEST(Memory, AProcessThatOnlyHoldsVramIsNobodysNeighbour) {
  AccountingRig rig;
  rig.run(0, {{kA}, {kB}});
  WindowActivity activity = testing::activity_of({{kA, kAlways}}, rig.now);
  activity.uses.push_back({.process = {kB, 1}, .only_memory = true, .vram_bytes = 4096});
  rig.books.add_window({0, rig.now, rig.now + 100ms}, activity);
  EXPECT_EQ(rig.usage(kA).last_method, Method::kExclusive);
  EXPECT_EQ(rig.usage(kB).vram_bytes, 4096);
}

}  // namespace
}  // namespace wavemeter::accounting
