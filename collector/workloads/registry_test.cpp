#include <gtest/gtest.h>

#include <thread>

#include "collector/workloads/labels.h"
#include "collector/workloads/roster.h"
#include "collector/workloads/workload_registry.h"
#include "test/support/heap_meter.h"
#include "test/support/ledger_rig.h"
#include "test/support/temp_tree.h"

namespace wavemeter::workloads {
namespace {

using namespace std::chrono_literals;

std::string uid_of(int pod) { return fmt::format("{:08x}-0000-4000-8000-000000000000", pod); }
std::string id_of(int container) { return fmt::format("{:012x}{}", container, std::string(52, 'c')); }

class Registry : public ::testing::Test {
 protected:
  config::Settings settings() const {
    return {.path = {.procfs = tree.path("proc"), .container_logs = tree.path("logs")},
            .collector = {.podresources = false}};
  }

  WorkloadId start(int32_t pid, int container) {
    return registry.identify(
        {{pid, 1}, true, "python", fmt::format("/kubepods/pod{}/{}", uid_of(1), id_of(container))});
  }

  void link(int container) const {
    tree.link(fmt::format("logs/trainer_team_main-{}.log", id_of(container)),
              fmt::format("/var/log/pods/team_trainer_{}/main/0.log", uid_of(1)));
  }

  std::string name(WorkloadId id) const {
    const RegistrySnapshot snapshot = registry.snapshot();
    return snapshot.find(id) != nullptr ? display_name(snapshot.find(id)->labels) : "no series";
  }

  template <typename Condition>
  static bool eventually(const Condition& holds) {
    const TimePoint deadline = Clock::now() + 60s;
    while (!holds() && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
    return holds();
  }

  std::vector<WorkloadId> expire_after(Duration time) {
    std::vector<WorkloadId> expired;
    registry.expire(Clock::now() + time, expired);
    return expired;
  }

  testing::TempTree tree{{"logs/stray-file", ""}};
  WorkloadRegistry registry{settings()};
};

TEST_F(Registry, AContainersProcessesAndRestartsAreOneWorkload) {
  link(1);
  link(2);
  const WorkloadId id = start(10, 1);
  EXPECT_EQ(name(id), "team/trainer/main");
  EXPECT_EQ(start(11, 1), id);
  EXPECT_EQ(start(12, 2), id);
  EXPECT_EQ(registry.snapshot().find(id)->container_id, id_of(2));
}

TEST_F(Registry, PlainProcessesGoByName) {
  const WorkloadId id = registry.identify({{10, 1}, true, "blender\xC3", "/user.slice/session-1.scope"});
  EXPECT_EQ(name(id), "blender\xEF\xBF\xBD");
  EXPECT_EQ(registry.identify({{11, 1}, true, "blender\xFF", "/"}), id);
}

TEST_F(Registry, AnUnverifiedPidStaysUnattributed) {
  tree.write("proc/10/cgroup", "0::/system.slice/stranger.service\n");
  EXPECT_EQ(registry.identify({{10, 0}, false}), kUnattributed);
}

TEST_F(Registry, UsageWaitsForALateName) {
  const WorkloadId id = start(10, 1);
  registry.release({10, 1});
  EXPECT_EQ(name(id), "no series");
  EXPECT_EQ(registry.snapshot().waiting_for_name, 1);
  link(1);
  EXPECT_TRUE(eventually([&] { return name(id) == "team/trainer/main"; }));
}

TEST_F(Registry, ALateNameThatIsKnownMergesAndKeepsItsTargetAlive) {
  link(1);
  const WorkloadId first = start(10, 1);
  registry.release({10, 1});
  const WorkloadId second = start(11, 2);
  link(2);
  ASSERT_TRUE(eventually([&] { return registry.snapshot().waiting_for_name == 0; }));
  std::vector<WorkloadMerge> merges;
  registry.take_merges(merges);
  EXPECT_EQ(merges, (std::vector<WorkloadMerge>{{second, first}}));
  EXPECT_EQ(registry.snapshot().find_process({11, 1})->workload, first);
  EXPECT_TRUE(expire_after(1h).empty());
  registry.release({11, 1});
  EXPECT_EQ(expire_after(1h), (std::vector{first, second}));
}

TEST_F(Registry, ANameThatNeverComesLeavesTheUid) {
  const WorkloadId id = start(10, 1);
  expire_after(31s);
  EXPECT_EQ(name(id), uid_of(1) + "/000000000001");
}

TEST_F(Registry, WithoutTheLogsNothingWaitsAndAStatusSaysWhy) {
  tree.remove("logs");
  EXPECT_EQ(name(start(10, 1)), uid_of(1) + "/000000000001");
  EXPECT_EQ(registry.snapshot().statuses.at(0).reason, "unreadable");
}

TEST_F(Registry, AFinishedWorkloadIsRetainedAndThenEnds) {
  link(1);
  const WorkloadId id = start(10, 1);
  EXPECT_TRUE(expire_after(1h).empty());
  registry.release({10, 1});
  EXPECT_TRUE(expire_after(9min).empty());
  EXPECT_TRUE(registry.snapshot().find(id)->finished);
  EXPECT_EQ(expire_after(10min), std::vector{id});
  EXPECT_EQ(name(id), "no series");
  EXPECT_TRUE(registry.snapshot().processes.empty());
  EXPECT_NE(start(11, 1), id);
}

// Pods come and go in simulated time, each using a device for one window.
struct Churn {
  explicit Churn(const config::Settings& settings) : rig(settings) { roster.reconfigure(settings); }

  void run_pods(int count) {
    constexpr int kPodsPerWindow = 10;
    for (; count > 0; count -= kPodsPerWindow) {
      std::vector<testing::Tenant> tenants;
      while (tenants.size() < kPodsPerWindow)
        tenants.push_back({.workload = start(), .spans = {{0, 100}}, .pid = pods});
      rig.run(1000, tenants);
      counted += 1000;
      for (const testing::Tenant& tenant : tenants) roster.end_process({tenant.pid, 1}, rig.now);
      if (pods % (10 * kPodsPerWindow) == 0) tidy();
    }
  }

  // Every other one is a restart of the one before it, and learns that late.
  WorkloadId start() {
    const int pod = ++pods / 2;
    Identity identity = identity_of({.owner = {WorkloadKind::kPod, uid_of(pod), id_of(pods)}});
    const WorkloadId id = roster.hold(identity, rig.now);
    roster.add_process({{pods, 1}, "python", id}, rig.now);
    identity.labels = {WorkloadKind::kPod, "team", fmt::format("job-{}", pod), uid_of(pod), "main"};
    identity.complete = true;
    roster.rename(id, identity, rig.now);
    return id;
  }

  void tidy() {
    std::vector<WorkloadMerge> merges;
    std::vector<WorkloadId> expired;
    roster.take_merges(merges);
    for (const WorkloadMerge merge : merges) rig.ledger.merge(merge);
    roster.expire(rig.now, expired);
    if (expired.empty()) return;
    for (const ledger::WorkloadAccount& account : rig.ledger.snapshot().workloads) {
      if (std::ranges::binary_search(expired, account.workload)) counted -= testing::total_of(account.usage);
    }
    for (const WorkloadId id : expired) rig.ledger.forget(id);
  }

  void rest() {
    rig.now += 1h;
    rig.run(0, {});
    tidy();
  }

  Roster roster;
  testing::LedgerRig rig;
  int32_t pods = 0;
  uint64_t counted = 0;  // less what has expired
};

TEST(Churn, MemoryAndSeriesReturnAfterAHundredThousandPods) {
  Churn churn({.collector = {.processes = true}, .workloads = {.retain = 2min, .max_workloads = 64}});
  churn.run_pods(5'000);  // tables reach their bounded size
  const int64_t full = testing::heap_use.bytes;
  churn.rest();
  const int64_t before = testing::heap_use.bytes;
  int64_t peak = 0;
  for (int round = 0; round < 100; ++round) {
    churn.run_pods(1'000);
    peak = std::max(peak, testing::heap_use.bytes);
  }
  churn.rest();
  EXPECT_LT(peak, full * 3 / 2);
  EXPECT_LT(testing::heap_use.bytes - before, 16 << 10);

  const ledger::LedgerSnapshot ledger = churn.rig.ledger.snapshot();
  EXPECT_EQ(ledger.workload_count + ledger.series_count + ledger.processes.size(), 0);
  EXPECT_EQ(ledger.workloads.size(), 2);
  EXPECT_EQ(churn.rig.total(kOverflow), churn.counted);
  EXPECT_EQ(churn.roster.snapshot().workloads.size(), 2);
  EXPECT_TRUE(churn.roster.snapshot().processes.empty());
}

}  // namespace
}  // namespace wavemeter::workloads
