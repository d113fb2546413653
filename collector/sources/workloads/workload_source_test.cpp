#include "collector/sources/workloads/workload_source.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <thread>

#include "collector/model/labels.h"
#include "test/support/temp_tree.h"

namespace wavemeter::workloads {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::ElementsAre;

const std::string kUid = "00000001-0000-4000-8000-000000000000";
const std::string kId = "000000000001" + std::string(52, 'c');

class Source : public ::testing::Test {
 protected:
  Source() {
    ::chmod(tree.path("slurm").c_str(), 0755);
    source.set_devices({{.id = 5, .render_minor = 136}, {.id = 6, .render_minor = 128}});
  }

  std::optional<Identity> identify(const ProcessFacts& process) {
    source.identify(process);
    return source.take_news().processes.at(0).identity;
  }
  Identity start_pod() { return *identify({{10, 1}, true, "python", fmt::format("/kubepods/pod{}/{}", kUid, kId)}); }

  void link() const {
    tree.link(fmt::format("logs/trainer_team_main-{}.log", kId),
              fmt::format("/var/log/pods/team_trainer_{}/main/0.log", kUid));
  }

  void prolog(const std::string& job, const std::string& fields) const {
    tree.write("slurm/" + job, fields);
    ::chmod(tree.path("slurm/" + job).c_str(), 0644);
  }
  std::vector<Allocation> jobs() {
    source.poll_slurm();
    for (const Allocations& allocations : source.take_news().allocations) {
      if (allocations.scheduler == Scheduler::kSlurm) return allocations.list;
    }
    ADD_FAILURE() << "no news of Slurm";
    return {};
  }

  testing::TempTree tree{{"logs/stray-file", ""}, {"slurm/.draft", ""}};
  WorkloadSource source{
      {.path = {.procfs = tree.path("proc"), .container_logs = tree.path("logs"), .slurm_jobs = tree.path("slurm")},
       .collector = {.podresources = false}}};
};

TEST_F(Source, PlainProcessesGoByName) {
  EXPECT_EQ(identify({{10, 1}, true, "blender\xC3", "/user.slice/session-1.scope"})->labels.name,
            "blender\xEF\xBF\xBD");
  EXPECT_EQ(source.identify({{11, 1}, true, "blender", "/"}), source.identify({{12, 1}, true, "blender", "/"}));
  EXPECT_NE(source.identify({{11, 1}, true, "blender", "/"}), source.identify({{12, 1}, true, "ollama", "/"}));
}

TEST_F(Source, AnUnverifiedPidHasNoName) {
  tree.write("proc/10/cgroup", "0::/system.slice/stranger.service\n");
  EXPECT_FALSE(identify({{10, 0}, false}));
}

TEST_F(Source, ALateNameIsFound) {
  const Identity identity = start_pod();
  EXPECT_EQ(identity.patience, 30s);
  source.seek_names({{7, identity}});
  link();
  std::vector<Naming> names;
  for (const TimePoint deadline = Clock::now() + 60s; names.empty() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(10ms);
    names = source.take_news().late_names;
  }
  EXPECT_EQ(names.at(0).workload, 7);
  EXPECT_EQ(display_name(names.at(0).identity.labels), "team/trainer/main");
}

TEST_F(Source, WithoutTheLogsNothingWaitsAndAStatusSaysWhy) {
  tree.remove("logs");
  const Identity identity = start_pod();
  EXPECT_EQ(display_name(identity.labels), kUid + "/000000000001");
  EXPECT_EQ(identity.patience, 0s);
  EXPECT_EQ(source.statuses().at(0).reason, "unreadable");
}

TEST_F(Source, ThePrologGivesAJobItsOwnerAndItsGpus) {
  prolog("42", "user=alice\0account=physics\nuser=bob\0partition=gpu\0gpus=0\0"s);
  const JobOwner owner{"alice", "physics\nuser=bob", "gpu"};
  EXPECT_EQ(identify({{10, 1}, true, "python", "/slurmstepd.scope/job_42/step_0"})->owner, owner);
  EXPECT_THAT(jobs().at(0).devices, ElementsAre(6));
  prolog("43", "gpus=136,2"s);
  EXPECT_THAT(jobs().at(1).devices, ElementsAre(5));
  EXPECT_EQ(source.statuses().at(0).reason, "unknown_device");
  tree.remove("slurm/43");
  EXPECT_EQ(jobs().size(), 1);
  EXPECT_EQ(source.statuses().at(0).reason, "ok");
}

TEST_F(Source, AFolderThatJobsCouldWriteIsNotBelieved) {
  prolog("42", "user=bob\0gpus=0\0"s);
  ::chmod(tree.path("slurm").c_str(), 01777);
  EXPECT_EQ(identify({{10, 1}, true, "python", "/slurmstepd.scope/job_42/step_0"})->owner, JobOwner{});
  EXPECT_TRUE(jobs().empty());
  EXPECT_EQ(source.statuses().at(0).reason, "untrusted");
}

}  // namespace
}  // namespace wavemeter::workloads
