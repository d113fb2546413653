// The CPU time and memory that following the queues of one shared GPU takes in each window of 100 ms.
// The probes and the queues' owners are real; /dev/full stands in for /dev/kfd. Needs root.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <span>
#include <thread>

#include "collector/sources/activity/activity_monitor.h"
#include "test/support/fake_kfd.h"
#include "test/support/temp_tree.h"

namespace {

using namespace wavemeter;
using namespace std::chrono_literals;
using testing::QueueMemory;

constexpr uint32_t kGpuId = 4242;
constexpr Duration kWindow = 100ms;

class WorkloadPerProcess : public ProcessResolver {
  uint64_t identify(const ProcessFacts& process) override { return static_cast<WorkloadId>(process.key.pid); }
  void release(ProcessKey /*process*/) override {}
};

// A process that creates queues, lists them as KFD would, and sleeps. It shares their indices with its parent.
class Owner {
 public:
  Owner(const testing::TempTree& tree, size_t count)
      : queues_(static_cast<QueueMemory*>(::mmap(nullptr, count * sizeof(QueueMemory), PROT_READ | PROT_WRITE,
                                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0)),
                count),
        pid_(::fork()) {
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ == 0) live(tree);
  }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
    ::munmap(queues_.data(), queues_.size_bytes());
  }

  // Each queue finishes one packet and gets the next.
  void dispatch() const {
    for (QueueMemory& queue : queues_) {
      queue.read = uint64_t{queue.write};
      queue.write = queue.read + 1;
    }
  }

 private:
  [[noreturn]] void live(const testing::TempTree& tree) const {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int kfd = ::open("/dev/full", O_RDWR);
    if (!testing::make_ioctls_succeed()) ::_exit(1);
    for (uint32_t id = 0; id < queues_.size(); ++id) {
      const std::string directory = fmt::format("class/kfd/kfd/proc/{}/queues/{}", ::getpid(), id);
      tree.write(directory + "/type", "0");
      tree.write(directory + "/gpuid", std::to_string(kGpuId));
      testing::create_queue(kfd, kGpuId, id, queues_[id]);
    }
    while (true) ::pause();
  }

  std::span<QueueMemory> queues_;
  pid_t pid_;
};

double heap_bytes() {
  const struct mallinfo2 heap = ::mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void window(benchmark::State& state) {
  const auto processes = static_cast<size_t>(state.range(0));
  const auto queues_each = static_cast<size_t>(state.range(1));
  const testing::TempTree tree({{"class/kfd/kfd/dev", "1:7"}, {"class/kfd/kfd/proc/.keep", ""}});
  WorkloadPerProcess resolver;
  const double heap_before = heap_bytes();
  activity::ActivityMonitor monitor(
      {.path = {.sysfs = tree.root(), .state = tree.path("state")}, .ebpf_hook = config::EbpfHook::kTracepoint},
      resolver);
  monitor.set_devices({{.gpu = "0000:03:00.0", .compute = ComputeNode{.gpu_id = kGpuId}}});
  std::vector<std::unique_ptr<Owner>> owners;
  while (owners.size() < processes) owners.push_back(std::make_unique<Owner>(tree, queues_each));

  WindowActivity activity;
  TimePoint begin = Clock::now();
  const auto run_window = [&] {
    const TimePoint end = Clock::now();
    monitor.mark_edge();
    for (const auto& owner : owners) owner->dispatch();
    std::this_thread::sleep_for(kWindow);
    monitor.take(0, std::exchange(begin, end), end, activity);
  };
  for (int window = 0; window < 20; ++window) run_window();
  for ([[maybe_unused]] const auto iteration : state) run_window();
  state.counters["heap_bytes"] = heap_bytes() - heap_before;
  if (monitor.snapshot().known_queues != processes * queues_each) state.SkipWithError("the probe missed queues");
}

BENCHMARK(window)
    ->ArgNames({"processes", "queues"})
    ->Args({8, 4})
    ->Args({80, 4})
    ->Args({8, 40})
    ->MeasureProcessCPUTime()
    ->Iterations(50);

}  // namespace
