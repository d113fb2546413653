// The monitor on a made-up sysfs, with real processes and, as root, the real probes.
#include "collector/sources/activity/activity_monitor.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/fd.h"
#include "base/files.h"
#include "test/support/fake_kfd.h"
#include "test/support/temp_tree.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using wavemeter::testing::QueueMemory;

constexpr uint32_t kGpuId = 4242;
constexpr DeviceId kDevice = 3;

bool eventually(const std::function<bool()>& condition) {
  const TimePoint deadline = Clock::now() + 30s;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

// Each process is its own workload.
class Resolver : public ProcessResolver {
 public:
  uint64_t identify(const ProcessFacts& process) override {
    const std::scoped_lock lock(mutex_);
    EXPECT_TRUE(known_.emplace(process.key.pid, process).second) << "identified twice";
    return process.verified ? process.key.pid : 0;
  }
  void release(ProcessKey process) override {
    const std::scoped_lock lock(mutex_);
    EXPECT_EQ(known_.erase(process.pid), 1);
  }
  std::map<int32_t, ProcessFacts> known() {
    const std::scoped_lock lock(mutex_);
    return known_;
  }
  void clear() { known_.clear(); }

 private:
  std::mutex mutex_;
  std::map<int32_t, ProcessFacts> known_;
};

// A process that makes calls on request. It shares its queue's indices with the test.
class Child {
 public:
  Child()
      : queue(*static_cast<QueueMemory*>(
            ::mmap(nullptr, sizeof(QueueMemory), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data());
    socket_.reset(ends[0]);
    const UniqueFd theirs(ends[1]);
    pid = ::fork();
    if (pid == 0) serve(theirs.get());
  }
  ~Child() {
    kill();
    ::munmap(&queue, sizeof(queue));
  }

  // A function without captures has the same address in the child.
  bool call(bool (*function)(QueueMemory&)) const {
    bool result = false;
    return ::write(socket_.get(), static_cast<void*>(&function), sizeof(function)) > 0 &&
           ::read(socket_.get(), &result, 1) == 1 && result;
  }
  void kill() {
    if (socket_ && ::kill(pid, SIGKILL) == 0) ::waitpid(pid, nullptr, 0);
    socket_.reset();
  }

  QueueMemory& queue;
  pid_t pid = 0;

 private:
  [[noreturn]] void serve(int socket) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    bool (*function)(QueueMemory&) = nullptr;
    while (::read(socket, static_cast<void*>(&function), sizeof(function)) > 0) {
      const bool result = function(queue);
      if (::write(socket, &result, 1) != 1) break;
    }
    ::_exit(0);
  }

  UniqueFd socket_;
};

int open_kfd() { return ::open("/dev/full", O_RDWR); }
bool creates_queue(QueueMemory& queue) {
  return testing::make_ioctls_succeed() && testing::create_queue(open_kfd(), kGpuId, 0, queue);
}

class Monitor : public ::testing::Test {
 protected:
  Monitor() {
    settings.path.sysfs = tree.path("sys");
    settings.path.state = tree.path("state");
    settings.collector.ebpf = false;
    settings.ebpf_hook = config::EbpfHook::kTracepoint;
  }

  void start() {
    monitor.reset();
    resolver.clear();
    monitor.emplace(settings, resolver);
    monitor->set_devices({{.id = kDevice, .gpu = "0000:03:00.0", .compute = ComputeNode{.gpu_id = kGpuId}}});
    edge = Clock::now();
  }

  static std::string kfd(pid_t pid) { return "sys/class/kfd/kfd/proc/" + std::to_string(pid); }
  void list_queue(pid_t pid, int id = 0, int type = 0, uint32_t gpu_id = kGpuId) const {
    tree.write(fmt::format("{}/queues/{}/gpuid", kfd(pid), id), std::to_string(gpu_id));
    tree.write(fmt::format("{}/queues/{}/type", kfd(pid), id), std::to_string(type));
  }

  // Ends a window now, and takes it as the collector would.
  const WindowActivity& window() {
    const TimePoint begin = std::exchange(edge, Clock::now());
    monitor->mark_edge();
    EXPECT_TRUE(eventually([&] { return monitor->observed_until(kDevice) >= edge; }));
    monitor->take(kDevice, begin, edge, activity);
    for (const ProcessUse& use : activity.uses) packets += use.packets;
    return activity;
  }
  // Takes windows until one has a single process that satisfies `condition`.
  bool some_window_has(const std::function<bool(const ProcessUse&)>& condition) {
    return eventually([&] { return window().uses.size() == 1 && condition(activity.uses[0]); });
  }
  bool shows(uint64_t ActivitySnapshot::* figure, uint64_t value) {
    return eventually([&] { return monitor->snapshot().*figure == value; });
  }
  std::string reason_of(const std::string& collector) {
    const auto statuses = monitor->snapshot().statuses;
    return std::ranges::find(statuses, collector, &SourceStatus::collector)->reason;
  }

  testing::TempTree tree{{"sys/class/kfd/kfd/dev", "1:7\n"}};
  config::Settings settings;
  Resolver resolver;
  Child first;
  Child second;
  std::optional<ActivityMonitor> monitor;
  TimePoint edge;
  WindowActivity activity;
  uint64_t packets = 0;
};

TEST_F(Monitor, WithoutEbpfAListedProcessIsPresentAndDoubtful) {
  list_queue(first.pid, 0);
  list_queue(first.pid, 1, /*type=*/1);
  tree.write(kfd(first.pid) + "/vram_4242", "4096\n");
  tree.write(kfd(second.pid) + "/vram_4242", "0\n");  // has only opened /dev/kfd
  start();
  EXPECT_TRUE(some_window_has([](auto& use) { return use.vram_bytes == 4096 && use.doubtful && !use.packets_known; }));
  EXPECT_EQ(activity.uses[0].process.pid, first.pid);
  EXPECT_NE(activity.uses[0].process.start_ticks, 0);
  EXPECT_EQ(monitor->presence(kDevice), (Presence{.workloads = 1, .kfd_processes = 1, .compute_queues = 1}));
  EXPECT_EQ(reason_of("ebpf"), "disabled");
  EXPECT_THAT(monitor->snapshot().hooks, Contains(Hook{"queues", "sysfs"}));

  tree.remove(kfd(first.pid));
  EXPECT_TRUE(eventually([&] { return window().uses.empty() && resolver.known().empty(); }));
}

TEST_F(Monitor, ReadsOccupancyOnlyOnASharedGpu) {
  list_queue(first.pid);
  tree.write(kfd(first.pid) + "/stats_4242/cu_occupancy", "12\n");
  tree.write(kfd(first.pid) + "/vram_4242", "1\n");
  start();
  ASSERT_TRUE(some_window_has([](auto& use) { return use.vram_bytes.has_value(); }));
  EXPECT_FALSE(window().uses.at(0).cu_occupancy);
  list_queue(second.pid);
  EXPECT_TRUE(eventually([&] { return window().uses.at(0).cu_occupancy == 12; }));
}

TEST_F(Monitor, LeavesOutTheSamplerAndItsPredecessor) {
  start();
  monitor->ignore_process(first.pid);
  list_queue(first.pid);
  list_queue(::getpid());
  ASSERT_TRUE(shows(&ActivitySnapshot::opaque_queues, 1));
  monitor->ignore_process(second.pid);
  list_queue(second.pid);
  list_queue(::getpid(), 1);
  ASSERT_TRUE(shows(&ActivitySnapshot::opaque_queues, 2));
  EXPECT_THAT(window().uses, SizeIs(1));
}

TEST_F(Monitor, DoesNotTrustAPidFromAnotherNamespace) {
  settings.path.procfs = tree.path("proc");
  tree.link("proc/self/ns/pid", "pid:[4026532000]");
  tree.write("proc/77/comm", "stranger\n");
  tree.write("proc/78/comm", "tenant\n");
  tree.link("proc/78/fd/3", "/dev/full");
  list_queue(77);
  list_queue(78);
  start();
  ASSERT_TRUE(shows(&ActivitySnapshot::processes, 2));
  EXPECT_FALSE(resolver.known().at(77).verified);
  EXPECT_EQ(resolver.known().at(77).comm, "");
  EXPECT_TRUE(resolver.known().at(78).verified);
  EXPECT_EQ(reason_of("activity"), "pid_namespace");
}

TEST_F(Monitor, CountsQueuesOnUnknownGpus) {
  list_queue(first.pid, 0, 0, kGpuId + 1);
  start();
  EXPECT_TRUE(shows(&ActivitySnapshot::unplaced_queues, 1));
  EXPECT_THAT(window().uses, IsEmpty());
}

TEST_F(Monitor, ASysfsReadThatBlocksHoldsUpNeitherWindowsNorTheEnd) {
  list_queue(first.pid);
  const std::string fifo = tree.path(kfd(first.pid) + "/vram_4242");
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  start();
  UniqueFd writer;
  ASSERT_TRUE(eventually([&] { return bool(writer = UniqueFd(::open(fifo.c_str(), O_WRONLY | O_NONBLOCK))); }));
  EXPECT_TRUE(some_window_has([](auto& use) { return !use.vram_bytes; }));
  const auto threads = [] { return list_directory("/proc/self/task")->size(); };
  monitor.reset();
  const size_t with_stuck_thread = threads();
  tree.remove(kfd(first.pid));
  writer.reset();
  EXPECT_TRUE(eventually([&] { return threads() < with_stuck_thread; }));
}

TEST_F(Monitor, FdinfoGivesTheTimeOfEachClientOnce) {
  settings.path.procfs = tree.path("proc");
  const auto report = [&](uint64_t nanoseconds) {
    for (const char* pid : {"50", "51"}) {  // the second has inherited the descriptor
      tree.write("draft", fmt::format("drm-driver:\tamdgpu\ndrm-client-id:\t9\ndrm-pdev:\t0000:03:00.0\n"
                                      "drm-memory-vram:\t8 KiB\ndrm-engine-gfx:\t{} ns\n",
                                      nanoseconds));
      tree.write(fmt::format("proc/{}/fdinfo/0", pid), "");
      std::filesystem::rename(tree.path("draft"), tree.path(fmt::format("proc/{}/fdinfo/4", pid)));
    }
  };
  uint64_t engine_time = 5'000'000'000;
  report(engine_time);
  tree.link("proc/50/fd/4", "/dev/dri/renderD128");
  tree.link("proc/51/fd/4", "/dev/dri/renderD128");
  start();
  ASSERT_TRUE(eventually([&] {
    report(++engine_time);
    return !window().uses.empty() && !activity.uses[0].only_memory;
  }));
  EXPECT_EQ(reason_of("drm_jobs"), "fdinfo");

  report(engine_time + 1'000'000'000);
  EXPECT_TRUE(some_window_has([&](auto& use) { return !activity.spans.empty() && use.vram_bytes == 8192; }));
  EXPECT_EQ(activity.uses[0].process.pid, 50);
  EXPECT_FALSE(activity.uses[0].jobs_known);
  EXPECT_TRUE(some_window_has([](auto& use) { return use.only_memory; }));
}

TEST_F(Monitor, AProcessThatHoldsVramAndSubmitsNothingHasItsBytes) {
  settings.path.procfs = tree.path("proc");
  for (const int client : {4, 5}) {
    tree.write(fmt::format("proc/50/fdinfo/{}", client),
               fmt::format("drm-driver:\tamdgpu\ndrm-client-id:\t{0}\ndrm-pdev:\t0000:03:00.0\n"
                           "drm-memory-vram:\t{0} MiB\n",
                           client));
    tree.link(fmt::format("proc/50/fd/{}", client), "/dev/dri/renderD128");
  }
  start();
  ASSERT_TRUE(some_window_has([](auto& use) { return use.vram_bytes == 9U << 20; }));
  EXPECT_TRUE(activity.uses[0].only_memory);
  EXPECT_FALSE(activity.uses[0].doubtful);
  EXPECT_EQ(monitor->presence(kDevice), Presence{}) << "it must not keep the sampler, and so the GPU, awake";

  tree.remove("proc/50");
  EXPECT_TRUE(eventually([&] { return window().uses.empty() && resolver.known().empty(); }));
}

class Probes : public Monitor {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "loading probes needs root";
    settings.collector.ebpf = true;
    start();
    ASSERT_EQ(reason_of("ebpf"), "ok") << monitor->snapshot().statuses[1].detail;
  }

  void create_queue(const Child& child, uint64_t known_after = 1) {
    list_queue(child.pid);
    ASSERT_TRUE(child.call(creates_queue));
    ASSERT_TRUE(shows(&ActivitySnapshot::known_queues, known_after));
  }
  // So that a search can find it.
  void lay_out_as_rocr(const Child& child) const {
    tree.write(kfd(child.pid) + "/queues/0/size", "4096");
    ASSERT_TRUE(child.call([](QueueMemory& queue) {
      queue.before = {uint64_t{1} << 32, 0x10000, 0, 64};
      *reinterpret_cast<uint32_t*>(&queue + 1) = offsetof(QueueMemory, read);
      return true;
    }));
  }
  void scan_sysfs() {
    monitor->reconfigure(settings);
    window();
    window();
  }
  bool some_window_is_idle() {
    return some_window_has([&](auto& use) { return !use.doubtful && activity.spans.empty(); });
  }
};

TEST_F(Probes, FollowAQueueFromCreationToDestruction) {
  create_queue(first);
  EXPECT_TRUE(some_window_is_idle());
  first.queue.write = 3;
  EXPECT_TRUE(some_window_has([&](auto& use) {
    return packets == 3 && use.last_submit && activity.spans.size() == 1 && activity.spans[0].end == edge;
  }));
  first.queue.read = 3;
  EXPECT_TRUE(some_window_is_idle());

  // KFD unlists the queue first, and the last packets are submitted too late for any read but the probe's own.
  tree.remove(kfd(first.pid) + "/queues/0");
  scan_sysfs();
  ASSERT_TRUE(first.call([](QueueMemory& queue) {
    queue.read = 10;
    queue.write = 10;
    return testing::destroy_queue(open_kfd(), 0);
  }));
  tree.remove(kfd(first.pid));
  EXPECT_TRUE(eventually([&] { return window().uses.empty(); }));
  EXPECT_EQ(packets, 10);
  EXPECT_TRUE(eventually([&] { return monitor->snapshot().maps.at(0).entries == 0; }));
}

TEST_F(Probes, KeepAQueueWhenItsNamesakeInAFurtherContextEnds) {
  create_queue(first);
  const std::string context = kfd(first.pid) + "/context_0";
  tree.write(context + "/queues/0/gpuid", std::to_string(kGpuId));
  tree.write(context + "/queues/0/type", "0");
  ASSERT_TRUE(first.call([](QueueMemory&) { return creates_queue(*new QueueMemory{}); }));
  ASSERT_TRUE(shows(&ActivitySnapshot::known_queues, 2));
  first.queue.write = 3;
  EXPECT_TRUE(some_window_has([&](auto&) { return packets == 3; }));

  tree.remove(context);
  ASSERT_TRUE(first.call([](QueueMemory&) { return testing::destroy_queue(open_kfd(), 0); }));
  ASSERT_TRUE(shows(&ActivitySnapshot::known_queues, 1));
  first.queue.write = 5;
  EXPECT_TRUE(some_window_has([&](auto&) { return packets == 5; }));
  EXPECT_EQ(monitor->snapshot().opaque_queues, 0);
}

TEST_F(Probes, TellTheActiveProcessFromTheIdleOne) {
  create_queue(first);
  create_queue(second, 2);
  second.queue.write = 1;
  ASSERT_TRUE(eventually([&] { return window().spans.size() == 1; }));
  EXPECT_EQ(activity.uses[activity.spans[0].use].process.pid, second.pid);
  EXPECT_THAT(activity.uses, SizeIs(2));
}

TEST_F(Probes, RecordOnlySuccessfulCallsOnKfd) {
  list_queue(first.pid);
  ASSERT_TRUE(first.call([](QueueMemory& queue) {
    return !testing::create_queue(open_kfd(), kGpuId, 0, queue) && testing::make_ioctls_succeed() &&
           testing::create_queue(::open("/dev/null", O_RDWR), kGpuId, 0, queue) &&
           testing::create_queue(::memfd_create("kfd", 0), kGpuId, 0, queue) &&
           testing::create_queue(open_kfd(), kGpuId + 1, 0, queue);
  }));
  // Events keep their order, and KFD ignores the type byte.
  list_queue(second.pid);
  ASSERT_TRUE(second.call([](QueueMemory& queue) {
    return testing::make_ioctls_succeed() && testing::create_queue(open_kfd(), kGpuId, 0, queue, 'Z');
  }));
  EXPECT_TRUE(shows(&ActivitySnapshot::opaque_queues, 1));
  EXPECT_TRUE(shows(&ActivitySnapshot::known_queues, 1));
}

TEST_F(Probes, KeepAQueueWhoseProcessKfdHasListedAnew) {
  tree.write(kfd(first.pid) + "/vram_4242", "0\n");
  scan_sysfs();
  std::filesystem::rename(tree.path(kfd(first.pid)), tree.path("before-exec"));
  create_queue(first);
  scan_sysfs();
  first.queue.write = 1;
  EXPECT_TRUE(some_window_has([&](auto&) { return packets == 1; }));
}

TEST_F(Probes, TakeAFailedReadForUnknown) {
  create_queue(first);
  ASSERT_TRUE(some_window_is_idle());
  ASSERT_TRUE(first.call([](QueueMemory& queue) { return ::munmap(&queue, sizeof(queue)) == 0; }));
  EXPECT_TRUE(some_window_has([](auto& use) { return use.doubtful; }));
  EXPECT_TRUE(eventually([&] { return monitor->snapshot().reads.failed > 0; }));
}

TEST_F(Probes, NoticeAKilledProcessThatKfdStillLists) {
  create_queue(first);
  first.queue.write = 1;
  first.kill();
  EXPECT_TRUE(eventually([&] { return window().uses.empty() && resolver.known().empty(); }));
  EXPECT_EQ(monitor->presence(kDevice), Presence{});
}

TEST_F(Probes, FindAQueueThatIsOlderThanThey) {
  create_queue(first);
  create_queue(second, 2);
  lay_out_as_rocr(first);
  start();
  EXPECT_TRUE(shows(&ActivitySnapshot::found_queues, 1));
  EXPECT_TRUE(shows(&ActivitySnapshot::opaque_queues, 1));
  first.queue.write = 5;
  EXPECT_TRUE(eventually([&] { return !window().spans.empty(); }));
}

TEST_F(Probes, GoAndReturnWithTheSettings) {
  lay_out_as_rocr(first);
  create_queue(first);
  settings.collector.ebpf = false;
  monitor->reconfigure(settings);
  EXPECT_TRUE(shows(&ActivitySnapshot::opaque_queues, 1));
  settings.collector.ebpf = true;
  monitor->reconfigure(settings);
  EXPECT_TRUE(shows(&ActivitySnapshot::known_queues, 1));
}

}  // namespace
}  // namespace wavemeter::activity
