#include "emulator/tenant/workload.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>

#include "emulator/tenant/gpu_queue.h"
#include "emulator/wire/connection.h"
#include "emulator/wire/messages.h"

namespace emu {
namespace {

// Bursts with no pause between them are submitted this early, so that the GPU never runs dry.
constexpr Nanos kLookAhead = 500 * kMillisecond;

class Workload {
 public:
  Workload(const std::string& state_dir, uint32_t tenant) : node_(wire::Connection::dial(state_dir)) {
    const std::string answer = call(wire::message(wire::kTenantPlan, wire::Hello{getpid(), tenant}));
    std::string_view rest = answer;
    plan_ = wire::take<wire::TenantPlan>(rest);
    kernels_ = wire::array_of<wire::KernelPlan>(rest);
    waves_owed_.resize(kernels_.size());
    if (plan_.comm[0] != '\0') prctl(PR_SET_NAME, plan_.comm.data());
    if (plan_.uses_gpu) gpu_.emplace(plan_, kernels_);
  }

  void run() {
    const wire::Timetable& times = plan_.times;
    if (plan_.queue_before_command) create_queue();
    const auto zero = wire::value_of<Nanos>(call({.code = wire::kTenantReady}));
    if (!plan_.queue_before_command) {
      wait_until(zero + times.queue);
      create_queue();
    }
    if (times.count > 0) run_bursts(zero + times.start);
    call({.code = wire::kTenantDone});
    if (!plan_.exit) wait_until(kNever);
    if (gpu_) gpu_->close();
  }

 private:
  std::string call(const wire::Message& request) const {
    wire::Message reply = node_.call(request);
    if (reply.code != 0) throw std::runtime_error("the node is gone");
    return std::move(reply.body);
  }

  // The node never speaks unasked, so anything on its connection means that it has ended.
  void wait_until(Nanos time) const {
    pollfd node{.fd = node_.fd(), .events = POLLIN};
    do {
      const timespec timeout = to_timespec(burning_ ? 0 : std::max<Nanos>(time - now(), 0));
      if (ppoll(&node, 1, &timeout, nullptr) > 0) throw std::runtime_error("the node is gone");
      const Nanos spin_until = burning_ ? std::min(time, now() + 10 * kMillisecond) : 0;
      while (now() < spin_until) {
      }
    } while (now() < time);
  }

  void create_queue() {
    if (gpu_) gpu_->create();
    call({.code = wire::kTenantQueued});
  }

  void run_bursts(Nanos start) {
    const wire::Timetable& times = plan_.times;
    wait_until(start);
    burning_ = plan_.burn_cpu;
    Nanos due = start;
    for (uint64_t burst = 0; burst < times.count; ++burst, due += times.busy + times.idle) {
      wait_until(times.idle == 0 ? due - kLookAhead : due);
      if (gpu_) submit_burst(due - start, burst + 1 == times.count);
    }
    wait_until(due - times.idle);
    burning_ = false;
    while (gpu_ && !gpu_->finished()) wait_until(0);
  }

  void submit_burst(Nanos since_start, bool last) {
    const Nanos busy = plan_.times.busy;
    for (Nanos done = 0; done < busy; next_kernel_ = (next_kernel_ + 1) % kernels_.size()) {
      const wire::KernelPlan& kernel = kernels_[next_kernel_];
      while (gpu_->free_slots() == 0) {
        gpu_->ring();
        wait_until(now() + std::min(kernel.packet, kMillisecond) * GpuQueue::kSlots / 16);
      }
      const wire::Effort effort{std::min(kernel.packet, busy - done), next_kernel_, plan_.load.at(since_start + done),
                                plan_.overstated};
      done += effort.duration;
      long double& owed = waves_owed_[next_kernel_];
      owed += static_cast<long double>(kernel.waves_per_second) * effort.load * effort.overstated * effort.duration /
              kSecond;
      owed -= gpu_->add(effort, std::max(std::llround(owed), 1LL), last && done == busy);
    }
    gpu_->ring();
  }

  wire::Connection node_;
  wire::TenantPlan plan_;
  std::vector<wire::KernelPlan> kernels_;
  std::vector<long double> waves_owed_;  // by kernel: what rounding has left over
  uint32_t next_kernel_ = 0;
  std::optional<GpuQueue> gpu_;
  bool burning_ = false;
};

}  // namespace

void run_workload(const std::string& state_dir, uint32_t tenant) { Workload(state_dir, tenant).run(); }

}  // namespace emu
