#pragma once

#include <linux/kfd_ioctl.h>

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace emu::preload {

// KFD's events, on which ROCr sleeps. The ioctls return 0 or an errno value.
class Events {
 public:
  int create(kfd_ioctl_create_event_args& args);
  int destroy(uint32_t id);
  int set(uint32_t id);
  int reset(uint32_t id);
  int wait(kfd_ioctl_wait_events_args& args);

  void report_memory_fault(uint32_t gpu_id, uint64_t address);
  void report_reset(uint32_t gpu_id);
  void abandon() {}

 private:
  struct Waiter {
    uint32_t id;
    std::condition_variable* woken;
    bool activated = false;
    bool destroyed = false;
  };
  struct Event {
    uint32_t type;
    bool auto_reset;
    bool signalled = false;
    uint64_t age = 1;
    kfd_event_data exception{};
    std::vector<Waiter*> waiters;
  };

  static void raise(Event& event);
  void report(uint32_t type, const kfd_event_data& exception);
  void enlist(Waiter& waiter, const kfd_event_data& data);
  void discharge(Waiter& waiter, kfd_event_data& data, bool completed);

  std::mutex mutex_;
  std::map<uint32_t, Event> events_;
};

}  // namespace emu::preload
