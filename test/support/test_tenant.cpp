// A GPU process without ROCr or Mesa, for the tests of the probes. Its arguments are steps, taken in order:
//
//   name NAME          sets the process's name
//   crowd COUNT        forks; each child takes the remaining steps, and is passed one SIGUSR1
//   await              waits for SIGUSR1
//   open PATH          the device for the steps that follow
//   pretend DIR        makes ioctls succeed, and lists its queue in DIR as KFD would in class/kfd/kfd/proc
//   map                keeps the queue's indices in the device's memory
//   ring, mapped-ring  gives the queue ROCr's layout and a ring, in its own memory or in the device's
//   untouched          maps a few pages and leaves them alone
//   check-untouched    fails if one of those has been faulted in
//   create-queue, destroy-queue
//   lookalike          an ioctl that succeeds on any file, with the low byte and the argument of create-queue
//   submit COUNT       raises the write index
//   dispatch COUNT WORK-ITEMS WORKGROUP, barrier
//                      put packets in the ring
//   complete           raises the read index to the write index
//   video              sends its jobs to the video ring
//   jobs COUNT MS, driver-jobs COUNT MS
//   wait-for-jobs      prints the nanoseconds for which its jobs held the ring
#include <err.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "test/guest/modules/mock_drm.h"
#include "test/support/fake_kfd.h"
#include "test/support/fake_ring.h"

namespace wavemeter::testing {
namespace {

constexpr uint32_t kGpuId = 4242;
constexpr size_t kPage = 4096;
constexpr size_t kUntouchedPages = 2;

void check(bool succeeded, const char* what) {
  if (!succeeded) ::err(1, "%s", what);
}

// Between two fences, so that the kernel does not join it with its neighbours.
void* map_anonymous(size_t bytes) {
  void* fenced = ::mmap(nullptr, bytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(fenced != MAP_FAILED, "mmap");
  void* memory = static_cast<std::byte*>(fenced) + kPage;
  check(::mprotect(memory, bytes, PROT_READ | PROT_WRITE) == 0, "mprotect");
  return memory;
}

class Tenant {
 public:
  explicit Tenant(std::span<char*> words) : words_(words) {
    ::sigemptyset(&go_on_);
    ::sigaddset(&go_on_, SIGUSR1);
    ::sigprocmask(SIG_BLOCK, &go_on_, nullptr);
  }

  void run() {
    while (!words_.empty()) take(word());
    for (; !listed_.empty(); listed_.pop_back()) check(std::remove(listed_.back().c_str()) == 0, "remove");
  }

 private:
  void take(const std::string& step) {
    const char* what = step.c_str();
    if (step == "name") return check(::prctl(PR_SET_NAME, word()) == 0, what);
    if (step == "crowd") return fork_crowd(number());
    if (step == "await") return await();
    if (step == "open") return check((device_ = ::open(word(), O_RDWR)) >= 0, what);
    if (step == "pretend") return pretend(word());
    if (step == "map") return map_indices();
    if (step == "ring") return make_ring(map_anonymous(kPage), map_anonymous(FakeRing::kBytes));
    if (step == "mapped-ring") return make_ring(map_device(0, kPage), map_device(kPage, FakeRing::kBytes));
    if (step == "untouched") return untouched_.push_back(map_anonymous(kUntouchedPages * kPage));
    if (step == "check-untouched") return check_untouched();
    if (step == "create-queue") return check(create_queue(device_, kGpuId, 0, *queue_, ring_bytes()), what);
    if (step == "destroy-queue") return check(destroy_queue(device_, 0), what);
    if (step == "lookalike") return make_lookalike_call();
    if (step == "submit") return set(queue_->write, queue_->write + number());
    if (step == "dispatch") return dispatch();
    if (step == "barrier") return ring().barrier();
    if (step == "complete") return ring_ ? ring_->complete() : set(queue_->read, queue_->write);
    if (step == "video") return check(::ioctl(device_, DRM_IOCTL_MOCK_USE_VIDEO) == 0, what);
    if (step == "jobs") return submit_jobs(DRM_IOCTL_MOCK_SUBMIT);
    if (step == "driver-jobs") return submit_jobs(DRM_IOCTL_MOCK_DRIVER_JOB);
    if (step == "wait-for-jobs") return wait_for_jobs();
    ::errx(2, "unknown step: %s", what);
  }

  const char* word() {
    if (words_.empty()) ::errx(2, "the last step lacks an argument");
    const char* first = words_.front();
    words_ = words_.subspan(1);
    return first;
  }
  uint64_t number() { return std::stoull(word()); }
  static void set(volatile uint64_t& index, uint64_t value) { index = value; }

  void await() const {
    int signal = 0;
    ::sigwait(&go_on_, &signal);
  }

  void fork_crowd(uint64_t count) {
    std::vector<pid_t> children;
    while (children.size() < count) {
      const pid_t child = children.emplace_back(::fork());
      check(child >= 0, "fork");
      if (child == 0) return check(::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "prctl");
    }
    await();
    for (const pid_t child : children) ::kill(child, SIGUSR1);
    for (int status = 0; ::wait(&status) > 0;) check(status == 0, "a child failed");
    words_ = {};
  }

  void pretend(const std::string& directory) {
    check(make_ioctls_succeed(), "seccomp");
    std::string path = directory;
    for (const std::string& name : {std::to_string(::getpid()), std::string("queues"), std::string("0")}) {
      check(::mkdir(listed_.emplace_back(path += "/" + name).c_str(), 0755) == 0, "mkdir");
    }
    for (const auto& [name, value] : {std::pair("/gpuid", kGpuId), std::pair("/type", 0U)}) {
      const int file = ::creat(listed_.emplace_back(path + name).c_str(), 0644);
      check(::dprintf(file, "%u", value) > 0 && ::close(file) == 0, name);
    }
  }

  void make_lookalike_call() const {
    CreateQueueArguments arguments{.write_index = &queue_->write, .read_index = &queue_->read, .gpu_id = kGpuId};
    check(::ioctl(device_, FIGETBSZ, &arguments) == 0, "lookalike");
  }

  void* map_device(off_t offset, size_t bytes) const {
    void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, device_, offset);
    check(memory != MAP_FAILED, "mmap");
    return memory;
  }

  void map_indices() { queue_ = static_cast<QueueMemory*>(map_device(0, kPage)); }

  void make_ring(void* queue_page, void* packets) { queue_ = &ring_.emplace(queue_page, packets).indices(); }

  FakeRing& ring() {
    if (!ring_) ::errx(2, "the queue has no ring");
    return *ring_;
  }
  std::span<const std::byte> ring_bytes() const { return ring_ ? ring_->bytes() : std::span<const std::byte>(); }

  void dispatch() {
    const uint64_t count = number();
    const auto work_items = static_cast<uint32_t>(number());
    const auto workgroup = static_cast<uint16_t>(number());
    for (uint64_t i = 0; i < count; ++i) ring().dispatch(work_items, workgroup);
  }

  void check_untouched() const {
    for (void* memory : untouched_) {
      std::array<unsigned char, kUntouchedPages> resident{};
      check(::mincore(memory, resident.size() * kPage, resident.data()) == 0, "mincore");
      if (std::ranges::count(resident, 1) > 0) ::errx(1, "an untouched page has been faulted in");
    }
  }

  void submit_jobs(unsigned long command) {
    const uint64_t count = number();
    const uint64_t nanoseconds = number() * 1'000'000;
    for (uint64_t i = 0; i < count; ++i) check(::ioctl(device_, command, &nanoseconds) == 0, "submit");
  }

  void wait_for_jobs() const {
    uint64_t nanoseconds = 0;
    check(::ioctl(device_, DRM_IOCTL_MOCK_WAIT, &nanoseconds) == 0, "wait");
    ::dprintf(STDOUT_FILENO, "%lu\n", nanoseconds);
  }

  std::optional<FakeRing> ring_;
  std::span<char*> words_;
  sigset_t go_on_{};
  int device_ = -1;
  QueueMemory own_memory_{};
  QueueMemory* queue_ = &own_memory_;
  std::vector<std::string> listed_;
  std::vector<void*> untouched_;
};

}  // namespace
}  // namespace wavemeter::testing

int main(int argc, char** argv) { wavemeter::testing::Tenant({argv + 1, argv + argc}).run(); }
