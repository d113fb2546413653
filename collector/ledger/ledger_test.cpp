#include <gmock/gmock.h>

#include "test/support/ledger_rig.h"

namespace wavemeter::ledger {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::layout_of;
using testing::LedgerRig;
using testing::total_of;

constexpr WorkloadId kA = 2;
constexpr WorkloadId kB = 3;
constexpr WorkloadId kC = 4;
const std::vector<std::pair<int, int>> kAlways = {{0, 100}};

// A makes 100 counts a millisecond and B 10. The device is idle in the end.
void learn_rates(LedgerRig& rig) {
  rig.run(10000, {{kA, kAlways}, {kB}});
  rig.run(1000, {{kA}, {kB, kAlways}});
  rig.run(0, {{kA}, {kB}});
}

TEST(Methods, ALoneWorkloadGetsEverythingEvenUnseen) {
  LedgerRig rig;
  rig.run(700, {{kA, {{10, 40}}}});
  rig.run(0, {{kA}});
  rig.run(50, {{kA}});
  EXPECT_EQ(rig.total(kA), 750);
  EXPECT_EQ(rig.total(kUnattributed), 0);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(130ms, 0ms, 0ms));
}

TEST(Methods, WorkThatJustReachesIntoAWindowIsNotChargedAllOfItsTime) {
  LedgerRig rig;
  rig.run(7, {{.workload = kA, .fringe = 4ms}});
  rig.run(1000, {{kA, kAlways}});
  rig.run(3, {{.workload = kA, .fringe = 2ms}});
  EXPECT_EQ(rig.total(kA), 1010);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(103ms, 0ms, 0ms));
}

TEST(Methods, TheOnlyActiveOneIsSole) {
  LedgerRig rig;
  rig.run(700, {{kA, {{10, 40}, {30, 60}}}, {kB}});
  EXPECT_EQ(rig.total(kA), 700);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 50ms, 0ms));
  EXPECT_THAT(rig.usage(kB).events.at(0).values, ElementsAre(0));
}

TEST(Methods, WithoutRatesOverlapIsSplitByTime) {
  LedgerRig rig;
  rig.run(1500, {{kA, kAlways}, {kB, {{50, 100}}}});
  EXPECT_NEAR(rig.share(kA), 1000, 1);
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 0ms, 75ms));
  EXPECT_THAT(rig.usage(kB).active, ElementsAre(0ms, 0ms, 25ms));
}

TEST(Methods, OccupancyWeighsWhereRatesAreUnknown) {
  LedgerRig rig;
  rig.run(4000, {{kA, {}, true, 30}, {kB, {}, true, 10}, {kC, {}, true, 0}});
  EXPECT_NEAR(rig.share(kA), 3000, 1);
  EXPECT_EQ(rig.share(kC), 0);
  EXPECT_EQ(rig.usage(kA).last_method, Method::kEstimated);
}

TEST(Methods, LearnedRatesWeighOverlap) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(11000, {{kA, kAlways, false, 1}, {kB, kAlways, false, 60}});
  EXPECT_NEAR(rig.share(kB), 1000, 1);
  rig.run(5500, {{kA, kAlways}, {kB, kAlways}});  // both at half speed
  EXPECT_NEAR(rig.share(kB), 500, 1);
}

TEST(Methods, RatesFollowAWorkloadThatChanges) {
  LedgerRig rig;
  learn_rates(rig);
  for (int window = 0; window < 60; ++window) rig.run(1000, {{kA, kAlways}, {kB}});
  rig.run(2000, {{kA, kAlways}, {kB, kAlways}});
  EXPECT_NEAR(rig.share(kB), 1000, 10);
}

TEST(Methods, ANewcomerGetsWhatAKnownRateCannotExplain) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(9000, {{kB, kAlways}, {kC, kAlways}});
  EXPECT_NEAR(rig.share(kC), 8000, 1);
}

TEST(Methods, ANewcomerGetsNothingOfTheTimeThatAKnownRateRanAlone) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(8200, {{kA, {{0, 80}}, true}, {kC, {{80, 100}}, true}});
  EXPECT_GE(rig.share(kA), 6999);
}

TEST(Methods, ASpanThatOverhangsTheWindowTakesNothing) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(1000, {{kA, {{0, 8}}}, {kB, kAlways}});
  EXPECT_LE(rig.share(kA), 1);
}

TEST(Methods, DoubtIsNeverSoleAndTeachesNoRate) {
  LedgerRig rig;
  for (int window = 0; window < 5; ++window) rig.run(1000, {{kA, kAlways}, {kB, {}, true}});
  EXPECT_EQ(rig.usage(kA).last_method, Method::kEstimated);
  EXPECT_NEAR(rig.share(kB), 500, 1);
}

TEST(Methods, ALateReadOfAQueueThatStayedBusyTeachesItsRate) {
  LedgerRig rig;
  rig.run(10000, {{kA, kAlways, true}, {kB}});
  rig.run(1000, {{kA}, {kB, kAlways, true}});
  rig.run(11000, {{kA, kAlways}, {kB, kAlways}});
  EXPECT_NEAR(rig.share(kB), 1000, 1);
}

TEST(Methods, TheCountSettlesDoubtOnceRatesAreKnown) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(1000, {{kA, {}, true}, {kB, kAlways}});
  EXPECT_LE(rig.share(kA), 1);
}

TEST(Methods, DoubtOnAnIdleDeviceIsNotActiveTime) {
  LedgerRig rig;
  rig.run(0, {{kA, {}, true}, {kB, {}, true}});
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(0ms, 0ms, 0ms));
}

TEST(ReadIndexAhead, LoadWithNothingPendingGoesToTheLatestSubmitter) {
  LedgerRig rig;
  rig.run(1000, {{kA, {{0, 20}}}, {kB, {{30, 60}}}});
  rig.run(1000, {{kA}, {kB}});
  EXPECT_EQ(rig.share(kB), 1000);
  EXPECT_EQ(rig.usage(kB).last_method, Method::kEstimated);
}

TEST(ReadIndexAhead, AHiddenTailIsFoundBesideTheNextTurn) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(10000, {{kA, kAlways}, {kB}});
  rig.run(5500, {{kA}, {kB, {{50, 100}}}});
  EXPECT_NEAR(rig.share(kA), 5000, 20);
}

TEST(ReadIndexAhead, KernelsLongerThanAWindowStillTeachTheirRate) {
  LedgerRig rig;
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
  LedgerRig rig;
  rig.run(1000, {{kA, kAlways}});
  rig.run(1, {{kA}});
  rig.run(300, {{kA, {{0, 30}}}});
  EXPECT_EQ(rig.shares.workloads.at(1).active, 30ms);
}

TEST(ReadIndexAhead, AnIdleWindowEndsTheClaim) {
  LedgerRig rig;
  learn_rates(rig);
  rig.run(300, {{kA}, {kB}});
  EXPECT_EQ(rig.share(kUnattributed), 300);
  EXPECT_EQ(rig.shares.workloads.front().active, 100ms);
}

TEST(Unattributed, TakesAnEmptyDeviceAndUnverifiedProcesses) {
  LedgerRig rig;
  rig.run(5, {});
  rig.run(100, {{kUnattributed, kAlways, false, {}, 77}, {kA}});
  EXPECT_EQ(rig.total(kUnattributed), 105);
}

TEST(Rounding, RareEventsAreNotAllGivenToOneSide) {
  LedgerRig rig;
  rig.layout = layout_of("sq_waves", 4);
  for (int window = 0; window < 1000; ++window) rig.run(1, {{kA, kAlways}, {kB, {{0, 25}}}});
  EXPECT_NEAR(rig.total(kB), 800, 80);
}

TEST(Accounts, AllocationAloneGivesTimeAndNoCounts) {
  LedgerRig rig;
  rig.run(10, {{kA, kAlways}}, {kB, kB});
  EXPECT_EQ(rig.account(kB)->allocated, 100ms);
  EXPECT_TRUE(rig.usage(kB).events.empty());
  EXPECT_EQ(rig.account(kA)->allocated, std::nullopt);
  EXPECT_EQ(rig.usage(kA).last_method, Method::kExclusive);
}

TEST(Accounts, VramEndsWithTheWorkloadButTotalsStay) {
  LedgerRig rig;
  rig.run(10, {{kA, kAlways, false, {}, 1}, {kA, kAlways, false, {}, 2}});
  EXPECT_EQ(rig.usage(kA).vram_bytes, 2000);
  rig.run(0, {});
  EXPECT_EQ(rig.usage(kA).vram_bytes, std::nullopt);
  EXPECT_EQ(rig.usage(kA).packets, 2);
  EXPECT_EQ(rig.usage(kA).jobs, std::nullopt);
  rig.ledger.forget(kA);
  EXPECT_FALSE(rig.account(kA));
  EXPECT_EQ(rig.total(kUnattributed), 0);
}

TEST(Accounts, AMergeMovesTotalsAndLaterWindows) {
  LedgerRig rig;
  rig.run(10, {{kA, kAlways}});
  rig.run(200, {{kB, kAlways}});
  rig.ledger.merge({kB, kA});
  rig.run(3000, {{kB, kAlways}});
  EXPECT_EQ(rig.total(kA), 3210);
  EXPECT_FALSE(rig.account(kB));
  EXPECT_EQ(rig.ledger.snapshot().workload_count, 1);
}

TEST(Accounts, TotalsCarryOnWhenADimensionIsDropped) {
  LedgerRig rig;
  rig.layout = layout_of("gl2c_hit", 2, 3);
  rig.run(10, {{kA, kAlways}});
  EXPECT_THAT(rig.usage(kA).events.at(0).values, ElementsAre(30, 30));
  rig.ledger.reconfigure({.workloads = {.dimensions = {}}});
  rig.run(1, {{kA, kAlways}});
  EXPECT_THAT(rig.usage(kA).events.at(0).values, ElementsAre(66));
}

TEST(Caps, FurtherWorkloadsShareOverflowUntilThereIsRoom) {
  LedgerRig rig({.workloads = {.max_workloads = 1}});
  rig.run(300, {{kA}, {kB, kAlways}, {kC, kAlways}});
  EXPECT_EQ(rig.total(kOverflow), 300);
  rig.ledger.forget(kA);
  rig.run(40, {{kB, kAlways}, {kC}});
  EXPECT_EQ(rig.total(kB), 40);
  EXPECT_EQ(rig.total(kOverflow), 300);
}

TEST(Caps, SeriesAreBoundedAlsoWhenTheCountersStartLate) {
  LedgerRig rig({.workloads = {.max_series = 60}});
  rig.layout = nullptr;
  rig.run(0, {{kA}, {kB}});
  rig.layout = layout_of("sq_waves", 32);
  rig.run(1, {{kA}, {kB, kAlways}});
  EXPECT_EQ(rig.total(kOverflow), 32);
  EXPECT_TRUE(rig.usage(kB).events.empty());
  EXPECT_LE(rig.ledger.snapshot().series_count, 60);
}

TEST(Processes, ThoseOfOneWorkloadAreToldApart) {
  LedgerRig rig;
  rig.run(10000, {{kA, kAlways, false, {}, 1}, {kA, {}, false, {}, 2}});
  rig.run(1000, {{kA, {}, false, {}, 1}, {kA, kAlways, false, {}, 2}});
  rig.run(11000, {{kA, kAlways, false, {}, 1}, {kA, kAlways, false, {}, 2}});
  const auto processes = rig.ledger.snapshot().processes;
  EXPECT_NEAR(total_of(processes.at(1).usage), 2000, 1);
  EXPECT_THAT(processes.at(1).usage.active, ElementsAre(0ms, 100ms, 50ms));
  EXPECT_THAT(rig.usage(kA).active, ElementsAre(300ms, 0ms, 0ms));
  EXPECT_FALSE(processes.at(1).has_series);
}

TEST(Processes, PastTheirLimitTheWorkloadLosesNothing) {
  LedgerRig rig({.collector = {.processes = true}, .workloads = {.max_series = 100}});
  std::vector<testing::Tenant> crowd;
  for (int32_t pid = 1; pid <= static_cast<int32_t>(kMaxProcessAccounts) + 5; ++pid) {
    crowd.push_back({kA, kAlways, false, {}, pid});
  }
  rig.run(1'000'000, crowd);
  const LedgerSnapshot snapshot = rig.ledger.snapshot();
  EXPECT_EQ(rig.total(kA), 1'000'000);
  EXPECT_EQ(snapshot.processes.size(), kMaxProcessAccounts);
  EXPECT_EQ(std::ranges::count_if(snapshot.processes, &ProcessAccount::has_series), 10);
  EXPECT_EQ(snapshot.untracked_processes, crowd.size() - 10);
}

}  // namespace
}  // namespace wavemeter::ledger
