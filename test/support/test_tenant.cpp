// A GPU process without ROCr or Mesa, for the tests of the probes. Its arguments are steps, taken in order:
//
//   name NAME          sets the process's name
//   crowd COUNT        forks; each child takes the remaining steps, and is passed one SIGUSR1
//   await              waits for SIGUSR1
//   open PATH          the device for the steps that follow
//   pretend DIR        makes ioctls succeed, and lists its queue in DIR as KFD would in class/kfd/kfd/proc
//   map                keeps the queue's indices in the device's memory
//   create-queue, destroy-queue
//   lookalike          an ioctl that succeeds on any file, with the low byte and the argument of create-queue
//   submit COUNT       raises the write index
//   complete           raises the read index to the write index
//   jobs COUNT MS, driver-jobs COUNT MS
//   wait-for-jobs      prints the nanoseconds for which its jobs held the ring
#include <err.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "test/guest/modules/mock_drm.h"
#include "test/support/fake_kfd.h"

namespace wavemeter::testing {
namespace {

constexpr uint32_t kGpuId = 4242;

void check(bool succeeded, const char* what) {
  if (!succeeded) ::err(1, "%s", what);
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
    if (step == "create-queue") return check(create_queue(device_, kGpuId, 0, *queue_), what);
    if (step == "destroy-queue") return check(destroy_queue(device_, 0), what);
    if (step == "lookalike") return make_lookalike_call();
    if (step == "submit") return set(queue_->write, queue_->write + number());
    if (step == "complete") return set(queue_->read, queue_->write);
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

  void map_indices() {
    void* page = ::mmap(nullptr, sizeof(QueueMemory), PROT_READ | PROT_WRITE, MAP_SHARED, device_, 0);
    check(page != MAP_FAILED, "mmap");
    queue_ = static_cast<QueueMemory*>(page);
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

  std::span<char*> words_;
  sigset_t go_on_{};
  int device_ = -1;
  QueueMemory own_memory_{};
  QueueMemory* queue_ = &own_memory_;
  std::vector<std::string> listed_;
};

}  // namespace
}  // namespace wavemeter::testing

int main(int argc, char** argv) { wavemeter::testing::Tenant({argv + 1, argv + argc}).run(); }
