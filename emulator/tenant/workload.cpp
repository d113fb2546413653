#include "emulator/tenant/workload.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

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
    plan_ = wire::value_of<wire::TenantPlan>(call(wire::message(wire::kTenantPlan, wire::Hello{getpid(), tenant})));
    if (plan_.comm[0] != '\0') prctl(PR_SET_NAME, plan_.comm.data());
    if (plan_.uses_gpu) gpu_.emplace(plan_.vram, plan_.times.packet, plan_.times.busy % plan_.times.packet);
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
      if (gpu_) submit_burst(burst + 1 == times.count);
    }
    wait_until(due - times.idle);
    burning_ = false;
    while (gpu_ && !gpu_->finished()) wait_until(0);
  }

  void submit_burst(bool last) {
    const wire::Timetable& times = plan_.times;
    for (Nanos left = times.busy; left > 0; left -= times.packet) {
      while (gpu_->free_slots() == 0) {
        gpu_->ring();
        wait_until(now() + std::min(64 * times.packet, kSecond));
      }
      gpu_->add(left < times.packet, last && left <= times.packet);
    }
    gpu_->ring();
  }

  wire::Connection node_;
  wire::TenantPlan plan_;
  std::optional<GpuQueue> gpu_;
  bool burning_ = false;
};

}  // namespace

void run_workload(const std::string& state_dir, uint32_t tenant) { Workload(state_dir, tenant).run(); }

}  // namespace emu
