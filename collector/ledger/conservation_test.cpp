#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "test/support/heap_meter.h"
#include "test/support/ledger_rig.h"

namespace wavemeter::ledger {
namespace {

using namespace std::chrono_literals;
using testing::Tenant;

int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }

std::vector<Tenant> any_tenants() {
  std::vector<Tenant> tenants;
  for (int32_t pid = 1; pid <= 8; ++pid) {
    if (pick(2) == 0) continue;
    Tenant tenant{.workload = static_cast<WorkloadId>(pid % 6), .doubtful = pick(6) == 0, .pid = pid};
    if (pick(2) == 0) tenant.occupancy = pick(3) * 20;
    // Some spans are empty, reversed or outside the window.
    for (int spans = pick(3); spans > 0; --spans) tenant.spans.emplace_back(pick(140) - 40, pick(140));
    tenants.push_back(tenant);
  }
  return tenants;
}

EventCounts any_counts(const EventLayoutPtr& layout) {
  const int scale = pick(3) * 22;  // up to 2^54, past what a double holds exactly
  EventCounts counts{layout};
  for (size_t cell = 0; cell < layout->cells.size(); ++cell) {
    counts.values.push_back((static_cast<uint64_t>(pick(1000)) << scale) + static_cast<uint64_t>(pick(2)));
  }
  return counts;
}

using CellTotals = std::map<std::pair<std::string, pm4::Location>, uint64_t>;

void add_cells(CellTotals& totals, const EventCounts& counts) {
  for (size_t cell = 0; cell < counts.values.size(); ++cell) {
    if (counts.values[cell] > 0) totals[{counts.layout->event, counts.layout->cells[cell]}] += counts.values[cell];
  }
}

template <typename Accounts>
CellTotals totals_of(const Accounts& accounts, WorkloadId from = kUnattributed) {
  CellTotals totals;
  for (const auto& account : accounts) {
    for (const EventCounts& counts : account.usage.events) {
      if (account.workload >= from) add_cells(totals, counts);
    }
  }
  return totals;
}

void check_window(const WindowShares& shares, std::span<const EventCounts* const> events) {
  RC_ASSERT(shares.workloads.front().workload == kUnattributed);
  RC_ASSERT(shares.counts.size() == shares.workloads.size() * events.size());
  for (size_t event = 0; event < events.size(); ++event) {
    uint64_t left = std::accumulate(events[event]->values.begin(), events[event]->values.end(), uint64_t{0});
    for (size_t workload = 0; workload < shares.workloads.size(); ++workload) {
      const uint64_t share = shares.counts[(workload * events.size()) + event];
      RC_ASSERT(share <= left);
      left -= share;
    }
    RC_ASSERT(left == 0U);
  }
  Duration busy{};
  for (const WorkloadShare& share : shares.workloads) {
    RC_ASSERT(share.active.count() >= 0);
    busy += share.active;
  }
  RC_ASSERT(busy.count() <= Duration(100ms).count());
}

TEST(Conservation, SharesAddUpInEveryCellAndWindow) {
  EXPECT_TRUE(rc::check([] {
    Ledger ledger({.workloads = {.dimensions = {pm4::Dimension::kSe, pm4::Dimension::kChannel},
                                 .max_workloads = static_cast<uint32_t>(1 + pick(5)),
                                 .max_series = static_cast<uint32_t>(10 + pick(100))}});
    const std::array layouts = {testing::layout_of("sq_waves", 3), testing::layout_of("gl2c_hit", 2, 2)};
    CellTotals device;
    WindowShares shares;
    TimePoint now(1h);
    for (int window = 0; window < 25; ++window, now += 100ms) {
      const std::array counts = {any_counts(layouts[0]), any_counts(layouts[1])};
      std::vector<const EventCounts*> events;  // they rotate
      for (const EventCounts& event : counts) {
        if (pick(4) == 0) continue;
        events.push_back(&event);
        add_cells(device, event);
      }
      if (pick(20) == 0) ledger.merge({static_cast<WorkloadId>(2 + pick(4)), static_cast<WorkloadId>(2 + pick(4))});
      const std::array<std::optional<bool>, 3> loaded = {true, false, std::nullopt};
      const std::array allocated = {static_cast<WorkloadId>(2 + pick(6))};
      ledger.account({0, now, now + 100ms, events, loaded.at(pick(3))}, testing::activity_of(any_tenants(), now),
                     allocated, shares);

      check_window(shares, events);
      const LedgerSnapshot snapshot = ledger.snapshot();
      RC_ASSERT((totals_of(snapshot.workloads) == device) == true);
      RC_ASSERT(snapshot.series_count <= snapshot.max_series);
      RC_ASSERT(snapshot.workload_count <= snapshot.max_workloads);
    }
  }));
}

TEST(Conservation, ProcessesAddUpToTheirWorkloads) {
  EXPECT_TRUE(rc::check([] {
    testing::LedgerRig rig;
    rig.layout = testing::layout_of("sq_waves", 3);
    for (int window = 0; window < 20; ++window) rig.run(static_cast<uint64_t>(pick(1000)), any_tenants());
    const LedgerSnapshot snapshot = rig.ledger.snapshot();
    RC_ASSERT((totals_of(snapshot.processes, kOverflow) == totals_of(snapshot.workloads, kOverflow)) == true);
  }));
}

TEST(SteadyState, AWindowAllocatesNothing) {
  Ledger ledger({.collector = {.processes = true}, .workloads = {.max_workloads = 3}});
  const std::array counts = {EventCounts{testing::layout_of("sq_waves", 32), std::vector<uint64_t>(32, 1000)},
                             EventCounts{testing::layout_of("gl2c_hit", 4, 8), std::vector<uint64_t>(32, 7)}};
  const std::array events = {&counts[0], &counts[1]};
  const std::array<WorkloadId, 1> allocated = {2};
  WindowShares shares;
  uint64_t allocations = 0;
  TimePoint now(1h);
  for (int window = 0; window < 200; ++window, now += 100ms) {
    // Everyone is there from the start, but who is active changes, and so does the method.
    std::vector<Tenant> tenants;
    for (int32_t pid = 1; pid <= 8; ++pid) {
      tenants.push_back(
          {.workload = static_cast<WorkloadId>(2 + (pid % 5)), .doubtful = window % 37 == 30, .pid = pid});
      if (window % (pid + 6) == 5) tenants.back().spans = {{pid, 50}, {60, 100 - pid}};
    }
    const WindowActivity activity = testing::activity_of(tenants, now);
    const uint64_t before = testing::heap_use.allocations;
    ledger.account({0, now, now + 100ms, std::span(events).subspan(window % 2, 1), true}, activity, allocated, shares);
    const uint64_t made = testing::heap_use.allocations - before;
    if (window == 0) {
      EXPECT_GT(made, 0) << "the meter does not work";
    }
    if (window >= 2) allocations += made;
  }
  EXPECT_EQ(allocations, 0);
}

}  // namespace
}  // namespace wavemeter::ledger
