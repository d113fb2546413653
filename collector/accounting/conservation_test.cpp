#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "test/support/accounting_rig.h"
#include "test/support/heap_meter.h"

namespace wavemeter::accounting {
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

using CellSums = std::map<std::pair<std::string, pm4::Location>, uint64_t>;

void add_cells(CellSums& totals, const EventCounts& counts) {
  for (size_t cell = 0; cell < counts.values.size(); ++cell) {
    if (counts.values[cell] > 0) totals[{counts.layout->event, counts.layout->cells[cell]}] += counts.values[cell];
  }
}

template <typename Owners>
CellSums totals_of(const Owners& owners, bool with_unattributed = true) {
  CellSums totals;
  for (const auto& owner : owners) {
    if constexpr (requires { owner->id; }) {
      if (!with_unattributed && owner->id == kUnattributed) continue;
    } else if (!with_unattributed && owner->workload == kUnattributed) {
      continue;
    }
    for (const EventCounts& counts : owner->devices.empty() ? std::vector<EventCounts>() : owner->devices[0].events) {
      add_cells(totals, counts);
    }
  }
  return totals;
}

void introduce(testing::AccountingRig& rig) {
  for (int32_t pid = 1; pid <= 8; ++pid) rig.arrive(pid, testing::identity_of(pid % 6));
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
    testing::AccountingRig rig({.workloads = {.dimensions = {pm4::Dimension::kSe, pm4::Dimension::kChannel},
                                              .max_workloads = static_cast<uint32_t>(1 + pick(5)),
                                              .max_series = static_cast<uint32_t>(10 + pick(100))}});
    introduce(rig);
    // Held, they never finish, so none gives up its series.
    rig.allocate({testing::identity_of(2), testing::identity_of(3), testing::identity_of(4), testing::identity_of(5)});
    const std::array layouts = {testing::layout_of("sq_waves", 3), testing::layout_of("gl2c_hit", 2, 2)};
    CellSums device;
    TimePoint now(1h);
    for (int window = 0; window < 25; ++window, now += 100ms) {
      const std::array counts = {any_counts(layouts[0]), any_counts(layouts[1])};
      std::vector<const EventCounts*> events;  // they rotate
      for (const EventCounts& event : counts) {
        if (pick(4) == 0) continue;
        events.push_back(&event);
        add_cells(device, event);
      }
      const std::array<std::optional<bool>, 3> loaded = {true, false, std::nullopt};
      const CounterWindow counted{0, now, now + 100ms, events, loaded.at(pick(3))};
      check_window(rig.books.add_window(counted, testing::activity_of(any_tenants(), now)), events);
      const AccountingSnapshot snapshot = rig.books.snapshot();
      RC_ASSERT((totals_of(snapshot.workloads) == device) == true);
      RC_ASSERT(snapshot.series_count <= snapshot.max_series);
      RC_ASSERT(snapshot.workload_count <= snapshot.max_workloads);
    }
  }));
}

TEST(Conservation, ProcessesAddUpToTheirWorkloads) {
  EXPECT_TRUE(rc::check([] {
    testing::AccountingRig rig;
    rig.layout = testing::layout_of("sq_waves", 3);
    for (int window = 0; window < 20; ++window) rig.run(static_cast<uint64_t>(pick(1000)), any_tenants());
    const AccountingSnapshot snapshot = rig.books.snapshot();
    RC_ASSERT((totals_of(snapshot.processes, false) == totals_of(snapshot.workloads, false)) == true);
  }));
}

TEST(SteadyState, AWindowAllocatesNothing) {
  testing::AccountingRig rig({.collector = {.sensors = false, .processes = true}, .workloads = {.max_workloads = 3}});
  const std::array counts = {EventCounts{testing::layout_of("sq_waves", 32), std::vector<uint64_t>(32, 1000)},
                             EventCounts{testing::layout_of("gl2c_hit", 4, 8), std::vector<uint64_t>(32, 7)}};
  const std::array events = {&counts[0], &counts[1]};
  for (int32_t pid = 1; pid <= 8; ++pid) rig.arrive(pid, testing::identity_of(2 + (pid % 5)));
  rig.allocate({testing::identity_of(2)});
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
    rig.books.add_window({0, now, now + 100ms, std::span(events).subspan(window % 2, 1), true}, activity);
    const uint64_t made = testing::heap_use.allocations - before;
    if (window == 0) {
      EXPECT_GT(made, 0) << "the meter does not work";
    }
    if (window >= 2) allocations += made;
  }
  EXPECT_EQ(allocations, 0);
}

// Each uses the device for one window. Every other one is a restart of the one before it, and learns that late.
void run_pods(testing::AccountingRig& rig, int32_t& pid, int count) {
  for (; count > 0; count -= 10) {
    std::vector<Tenant> tenants;
    while (tenants.size() < 10) {
      const std::string pod = std::to_string(++pid / 2);
      rig.arrive(pid, {.labels = {.kind = WorkloadKind::kPod, .pod_uid = pod, .container = std::to_string(pid)},
                       .container_id = std::to_string(pid),
                       .complete = false,
                       .patience = 30s});
      tenants.push_back({.workload = kOverflow, .spans = {{0, 100}}, .pid = pid});
    }
    rig.run(1000, tenants);
    std::vector<Naming> names = rig.books.unnamed();
    for (auto& [id, identity] : names) {
      identity = {{WorkloadKind::kPod, "team", identity.labels.pod_uid, identity.labels.pod_uid, "main"},
                  identity.container_id};
    }
    rig.books.learn({.late_names = names}, rig.now);
    for (const Tenant& tenant : tenants) rig.leave(tenant.pid);
    if (pid % 100 == 0) rig.advance();
    if (pid % 1000 == 0) rig.books.snapshot();
  }
}

TEST(Churn, MemoryAndSeriesReturnAfterAHundredThousandPods) {
  testing::AccountingRig rig({.collector = {.processes = true}});
  int32_t pid = 0;
  uint64_t records = 0;
  uint64_t waves = 0;
  const auto take_records = [&] {
    for (const JobRecord& record : std::exchange(rig.records, {})) {
      ASSERT_EQ(record.labels.container, "main");
      ++records;
      waves += record.events.at(0).second;
    }
  };
  run_pods(rig, pid, 5'000);  // tables reach their bounded size
  take_records();
  const int64_t full = testing::heap_use.bytes;
  rig.rest(1h);
  take_records();
  const int64_t before = testing::heap_use.bytes;
  int64_t peak = 0;
  for (int round = 0; round < 95; ++round) {
    run_pods(rig, pid, 1'000);
    take_records();
    peak = std::max(peak, testing::heap_use.bytes);
  }
  EXPECT_FALSE(rig.shown(kOverflow));
  rig.rest(1h);
  take_records();
  EXPECT_LT(peak, full * 3 / 2);
  EXPECT_LT(testing::heap_use.bytes - before, 16 << 10);
  EXPECT_EQ(records, pid);
  EXPECT_EQ(waves, 100U * pid);

  const AccountingSnapshot snapshot = rig.books.snapshot();
  EXPECT_EQ(snapshot.workload_count + snapshot.series_count + snapshot.processes.size(), 0);
  EXPECT_EQ(snapshot.workloads.size(), 2);
}

}  // namespace
}  // namespace wavemeter::accounting
