#include <gtest/gtest.h>

#include <algorithm>

#include "collector/model/labels.h"
#include "collector/sources/workloads/identity.h"
#include "collector/sources/workloads/reservation.h"
#include "test/support/temp_tree.h"

namespace wavemeter::workloads {
namespace {

using testing::TempTree;

const std::string kUid = "0d1e2f3a-4b5c-4d6e-8f70-8192a3b4c5d6";
const std::string kId = "0123456789abcdef" + std::string(48, 'c');
const std::string kNodeId(64, 'e');

// {U} is the UID, {V} the same with underscores, {C} the container's id and {N} that of a node's container.
std::string fill(std::string_view pattern) {
  std::string underscored = kUid;
  std::ranges::replace(underscored, '-', '_');
  return fmt::format(fmt::runtime(pattern), fmt::arg("U", kUid), fmt::arg("V", underscored), fmt::arg("C", kId),
                     fmt::arg("N", kNodeId));
}

CgroupOwner pod(const std::string& runtime) { return {WorkloadKind::kPod, kUid, kId, runtime}; }
CgroupOwner container(const std::string& runtime) { return {WorkloadKind::kContainer, "", kId, runtime}; }
CgroupOwner lxc(const std::string& name) { return {.kind = WorkloadKind::kContainer, .container_name = name}; }
CgroupOwner job(const std::string& id) { return {.kind = WorkloadKind::kSlurm, .job_id = id}; }
CgroupOwner service(const std::string& name) { return {.kind = WorkloadKind::kService, .service = name}; }

TEST(Cgroup, EveryKnownShapeIsRead) {
  const std::vector<std::pair<std::string_view, CgroupOwner>> shapes = {
      {"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{V}.slice/cri-containerd-{C}.scope",
       pod("containerd")},
      {"/kubepods.slice/kubepods-pod{V}.slice/crio-{C}.scope/container", pod("crio")},
      {"/kubepods.slice/kubepods-pod{V}.slice/docker-{C}.scope", pod("docker")},
      {"/kubepods/besteffort/pod{U}/{C}", pod("")},
      {"/kubepods/pod{U}/{C} (deleted)", pod("")},
      {"/kubepods/burstable/pod{U}/crio-{C}", pod("crio")},
      {"/kubepods/pod{U}/{C}/docker/{N}", pod("")},
      {"/kubepods/pod{U}/{C}/system.slice/inner.service", pod("")},
      {"/system.slice/containerd.service/kubepods-burstable-pod{V}.slice:cri-containerd:{C}", pod("containerd")},
      {"/system.slice/docker-{N}.scope/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{V}.slice/"
       "cri-containerd-{C}.scope",
       pod("containerd")},
      {"/../../pod{U}/{C}", pod("")},
      {"/../../kubepods-burstable-pod{V}.slice/cri-containerd-{C}.scope", pod("containerd")},
      {"pod{U}/{C}", pod("")},
      {"/kubepods/pod{U}/crio-conmon-{C}", {WorkloadKind::kPod, kUid}},
      {"/kubepods/pod00112233445566778899aabbccddeeff/{C}",
       {WorkloadKind::kPod, "00112233445566778899aabbccddeeff", kId}},
      {"/docker/{C}", container("docker")},
      {"/system.slice/docker-{C}.scope/init.scope", container("docker")},
      {"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-{C}.scope/container", container("podman")},
      {"/../{C}", container("")},
      {"/lxc.payload.a-name.longer-than-an-id/system.slice/media.service", lxc("a-name.longer-than-an-id")},
      {"/lxc.payload/web/init.scope", lxc("web")},
      {"/lxc/101/ns/user.slice/user-0.slice/session-1.scope", lxc("101")},
      {"/user.slice/user-1000.slice/user@1000.service/app.slice/run-1.scope/lxc.payload.own", lxc("own")},
      {"/lxc.payload.outer/lxc.payload.inner", lxc("outer")},
      {"/lxc.payload.host/system.slice/docker-{C}.scope", container("docker")},
      {"/lxc.monitor.web", {}},
      {"/lxc.monitor/101", {}},
      {"/lxc", {}},
      {"/slurm/uid_1000/job_42/step_0/task_0", job("42")},
      {"/slurm_node7/uid_1000/job_42", job("42")},
      {"/system.slice/node7_slurmstepd.scope/job_42/step_batch/user/task_0/libpod-{C}", job("42")},
      {"/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0", job("s5K1KKYAYG5D00")},
      {"/kubepods/pod{U}/{C}/system.slice/slurmstepd.scope/job_42/step_0/user/task_0", job("42")},
      {"/system.slice/slurmstepd.scope/job_42/step_0/user/task_0/job_7/step_0/pod{U}/{C}", job("42")},
      {"/user.slice/user-1000.slice/user@1000.service/slurmstepd.scope/job_42/step_0", {}},
      {"job_42/step_0/user/task_0", job("42")},
      {"/system.slice/ollama.service", service("ollama.service")},
      {"/../system-worker.slice/worker@3.service/payload", service("worker@3.service")},
      {"/user.slice/user-1000.slice/user@1000.service/app.slice/render.service", service("render.service")},
      {"/system.slice/half\xC3.service", service("half\xEF\xBF\xBD.service")},
      {"/user.slice/user-1000.slice/user@1000.service/app.slice/app-terminal-17.scope", {}},
      {"/user.slice/user-1000.slice/session-3.scope", {}},
      {"/system.slice/slurmstepd.scope/system", {}},
      {"/machine.slice/libpod-conmon-{C}.scope", {}},
      {"/tripod{U}/job_7", {}},
      {"/", {}},
      {"", {}},
  };
  for (const auto& [pattern, owner] : shapes) EXPECT_EQ(parse_cgroup_path(fill(pattern)), owner) << pattern;
}

TEST(Cgroup, TheMostTellingHierarchyCounts) {
  EXPECT_EQ(
      parse_cgroup_file(fill("3:rdma:/\n2:cpu,cpuacct:/kubepods/pod{U}/{C}\n0::/system.slice/containerd.service\n")),
      pod(""));
  EXPECT_EQ(parse_cgroup_file("2:name=systemd:/system.slice/slurmd.service\n1:freezer:/slurm/uid_1/job_9/step_0\n"),
            job("9"));
  EXPECT_EQ(parse_cgroup_file("2:pids:/system.slice/ssh.service\n1:name=systemd:/user.slice/session-1.scope\n"),
            CgroupOwner());
  EXPECT_EQ(parse_cgroup_file("1:name=systemd:/system.slice/a:b.service\nnonsense\n"), service("a:b.service"));
}

std::string stat_line(std::string_view comm, int parent, int start) {
  return fmt::format("1 ({}) S {} 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 {} 0 0\n", comm, parent, start);
}

TEST(Procfs, AProcessIsTracedWhateverItsName) {
  const TempTree proc({{"50/stat", stat_line("a) S 9 (\n\xFF", 40, 777)},
                       {"50/cgroup", "0::/system.slice/a.service\n"},
                       {"40/stat", stat_line("sh", 1, 5)}});
  const ProcessOrigin origin = trace_origin(proc.root(), {{50, 777}, true});
  EXPECT_EQ(origin.comm, "a) S 9 (\n\xEF\xBF\xBD");
  EXPECT_EQ(origin.owner, service("a.service"));
  EXPECT_EQ(origin.ancestors, (std::vector{40, 1}));
}

TEST(Procfs, AReusedPidDoesNotNameAStranger) {
  const TempTree proc({{"50/stat", stat_line("stranger", 1, 900)}, {"50/cgroup", fill("0::/kubepods/pod{U}/{C}\n")}});
  const ProcessOrigin origin = trace_origin(proc.root(), {{50, 777}, true, "gone", "/system.slice/a.service"});
  EXPECT_EQ(origin.comm, "gone");
  EXPECT_EQ(origin.owner, service("a.service"));
}

void link_log(const TempTree& tree, const std::string& name, const std::string& container_name, const std::string& id) {
  tree.link(fmt::format("{}_team_{}-{}", name, container_name, id).substr(0, 251) + ".log",
            fmt::format("/var/log/pods/team_{}_{}/{}/0.log", name, kUid, container_name));
}

Identity named(const TempTree& tree, const CgroupOwner& owner) {
  ContainerLogs logs(tree.root());
  return with_names(identity_of({.owner = owner}), logs);
}

TEST(ContainerLogs, ALinkGivesEveryName) {
  const TempTree tree;
  link_log(tree, "train_\"er\n", "main-gpu", kId);
  link_log(tree, "train_\"er\n", "sidecar", kNodeId);
  const WorkloadLabels expected{WorkloadKind::kPod, "team", "train_\"er\n", kUid, "main-gpu"};
  EXPECT_EQ(named(tree, pod("")).labels, expected);
  EXPECT_EQ(named(tree, container("")).labels, expected);
}

TEST(ContainerLogs, ACutNameIsMatchedByWhatIsLeft) {
  for (const size_t length : {220, 253}) {
    const TempTree tree;
    // The pod's folder is not made, so its name may be as long as it likes.
    link_log(tree, std::string(length, 'p'), "side", kNodeId);
    link_log(tree, std::string(length, 'p'), "main", kId);
    EXPECT_EQ(named(tree, pod("")).labels.container, "main") << length;
  }
}

TEST(ContainerLogs, ASiblingNamesThePodButNotTheContainer) {
  const TempTree tree;
  link_log(tree, "trainer", "init", kNodeId);
  const Identity identity = named(tree, pod(""));
  EXPECT_EQ(display_name(identity.labels), "team/trainer/0123456789ab");
  EXPECT_FALSE(identity.complete);
  EXPECT_TRUE(named(tree, {WorkloadKind::kPod, kUid}).complete);
}

TEST(ContainerLogs, AnotherTargetLeavesTheNameToGoBy) {
  const TempTree tree;
  tree.link("trainer_team_main-" + kId + ".log", "/elsewhere.log");
  EXPECT_EQ(named(tree, pod("")).labels, (WorkloadLabels{WorkloadKind::kPod, "team", "trainer", kUid, "main"}));
}

TEST(Reservation, DraNamesEndInTheRenderMinor) {
  EXPECT_EQ(render_minor_in("gpu-1-128"), 128);
  EXPECT_EQ(render_minor_in(fill("k8s.gpu.amd.com/gpu={U}-gpu-9-136")), 136);
  EXPECT_EQ(render_minor_in("k8s.gpu.amd.com/gpu=common"), std::nullopt);
  EXPECT_EQ(render_minor_in("nic-1-128"), std::nullopt);
}

TEST(Reservation, RunningPodsAreFoundUnderEitherDriverAndVersion) {
  for (const char* path : {"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{V}.slice", "kubepods/pod{U}",
                           "memory/kubepods/besteffort/pod{U}"}) {
    const TempTree sysfs({{"fs/cgroup/" + fill(path) + "/cgroup.procs", ""}});
    EXPECT_EQ(pods_with_cgroups(sysfs.root()), std::set{kUid}) << path;
  }
}

TEST(Reservation, AReplicaOfADeviceIsThatDevice) {
  const std::vector<Device> devices = {{.id = 1, .plugin_id = "0000:03:00.0"},
                                       {.id = 2, .plugin_id = "amdgpu_xcp_1"},
                                       {.id = 3, .plugin_id = "amdgpu_xcp_12"}};
  const Reservation reservation{.plugin_ids = {"0000:03:00.0-slice-0", "0000:03:00.0#17", "amdgpu_xcp_12-slice-3",
                                               "amdgpu_xcp_1#x", "0000:07:00.0#1"}};
  std::set<std::string> unknown;
  EXPECT_EQ(reservation.devices_among(devices, unknown), (std::vector<DeviceId>{1, 3}));
  EXPECT_EQ(unknown, (std::set<std::string>{"amdgpu_xcp_1#x", "0000:07:00.0#1"}));
}

}  // namespace
}  // namespace wavemeter::workloads
