#include "collector/sources/activity/activity_monitor.h"

#include <linux/capability.h>

#include "base/worker.h"
#include "collector/sources/activity/file_poller.h"
#include "collector/sources/activity/watcher.h"

namespace wavemeter::activity {
namespace {

constexpr Duration kPatience = std::chrono::milliseconds(450);

// The file poller's thread, which the watcher can wake until the monitor goes.
class FileThread {
 public:
  explicit FileThread(const std::shared_ptr<Context>& context)
      : poller_(std::make_shared<FilePoller>(context)),
        worker_("activity-files", [poller = poller_] { return poller->step(); }) {}

  void on_change(bool needs_fdinfo) {
    poller_->use_fdinfo_for_jobs(needs_fdinfo);
    poller_->expect_newcomers();
    worker_.wake();
  }
  void on_edge() {
    if (poller_->holds_up_windows()) worker_.wake();
  }
  void stop() { worker_.stop_within(kPatience); }

 private:
  std::shared_ptr<FilePoller> poller_;
  Worker worker_;
};

}  // namespace

// Either thread can get stuck in the kernel and be left behind, so each shares the ownership of what it touches.
struct ActivityMonitor::State {
  State(const config::Settings& settings, ProcessResolver& resolver, int32_t other_sampler,
        std::shared_ptr<QueueObserver> observer)
      : context(std::make_shared<Context>(settings.path, resolver, other_sampler, std::move(observer))),
        watcher(std::make_shared<Watcher>(context, settings)),
        files(std::make_shared<FileThread>(context)),
        worker("activity", [loop = watcher, listener = files] {
          loop->run([&](bool needs_fdinfo) { listener->on_change(needs_fdinfo); });
          return std::chrono::hours(1);
        }) {}

  std::shared_ptr<Context> context;
  std::shared_ptr<Watcher> watcher;
  std::shared_ptr<FileThread> files;
  Worker worker;
};

ActivityMonitor::ActivityMonitor(const config::Settings& settings, ProcessResolver& resolver, int32_t other_sampler,
                                 std::shared_ptr<QueueObserver> observer)
    : state_(std::make_unique<State>(settings, resolver, other_sampler, std::move(observer))) {
  state_->context->stays.set_split_by_process(settings.collector.processes);
}

ActivityMonitor::~ActivityMonitor() {
  state_->watcher->stop();
  state_->worker.stop_within(kPatience);
  state_->files->stop();
  state_->context->tenants.disconnect();
}

void ActivityMonitor::set_devices(const std::vector<Device>& devices) {
  state_->context->devices.set(devices);
  state_->watcher->order([](Watcher::Orders&) {});
}

void ActivityMonitor::reconfigure(const config::Settings& settings) {
  state_->context->stays.set_split_by_process(settings.collector.processes);
  state_->watcher->order([&](Watcher::Orders& orders) {
    orders.ebpf = settings.collector.ebpf;
    orders.hook = settings.ebpf_hook;
  });
}

void ActivityMonitor::ignore_process(int32_t pid) { state_->context->tenants.set_sampler(pid); }

void ActivityMonitor::set_paused(bool paused) {
  state_->watcher->order([&](Watcher::Orders& orders) { orders.paused = paused; });
}

void ActivityMonitor::mark_edge() {
  state_->watcher->mark_edge();
  state_->files->on_edge();
}

TimePoint ActivityMonitor::observed_until(DeviceId device) const {
  return state_->context->stays.observed_until(device);
}

void ActivityMonitor::take(DeviceId device, TimePoint begin, TimePoint end, WindowActivity& out) {
  state_->context->stays.take(device, {begin, end}, out);
}

void ActivityMonitor::note_packets(DeviceId device, bool serve) {
  state_->context->stays.note_packets(device, serve, Clock::now());
}

Presence ActivityMonitor::presence(DeviceId device) const {
  return state_->context->stays.presence(device, Clock::now());
}

ActivitySnapshot ActivityMonitor::snapshot() const { return state_->watcher->snapshot(); }

std::vector<int> capabilities_needed(const config::Settings& settings) {
  // To read other users' queues, descriptors and fdinfo.
  std::vector<int> capabilities = {CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH};
  if (settings.collector.ebpf) capabilities.insert(capabilities.end(), {CAP_BPF, CAP_PERFMON});
  return capabilities;
}

}  // namespace wavemeter::activity
