#include "emulator/preload/events.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace emu::preload {
namespace {

constexpr uint32_t kFirstOtherId = 0x40000000;
constexpr uint32_t kForever = ~0U;

// From version 1.14 of the interface on, a signal's age stands where an exception's data would.
uint64_t last_age(const kfd_event_data& data) {
  uint64_t age = 0;
  std::memcpy(&age, &data, sizeof age);
  return age;
}

}  // namespace

int Events::create(kfd_ioctl_create_event_args& args) {
  const std::scoped_lock lock(mutex_);
  const bool has_slot = args.event_type == KFD_IOC_EVENT_SIGNAL || args.event_type == KFD_IOC_EVENT_DEBUG_EVENT;
  uint32_t id = has_slot ? 0 : kFirstOtherId;
  for (auto taken = events_.lower_bound(id); taken != events_.end() && taken->first == id; ++taken) ++id;
  if (has_slot && id >= KFD_SIGNAL_EVENT_LIMIT) return ENOSPC;
  events_[id] = {.type = args.event_type, .auto_reset = args.auto_reset != 0};
  args.event_id = args.event_trigger_data = id;
  args.event_slot_index = has_slot ? id : 0;
  // KFD_MMAP_TYPE_EVENTS. Without it ROCr gives the signal no mailbox, and every wait runs to its timeout.
  if (has_slot) args.event_page_offset = uint64_t{2} << 62;
  return 0;
}

int Events::destroy(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto event = events_.extract(id);
  if (!event) return EINVAL;
  for (Waiter* waiter : event.mapped().waiters) {
    waiter->destroyed = true;
    waiter->woken->notify_one();
  }
  return 0;
}

void Events::raise(Event& event) {
  event.signalled = !event.auto_reset || event.waiters.empty();
  ++event.age;
  for (Waiter* waiter : event.waiters) {
    waiter->activated = true;
    waiter->woken->notify_one();
  }
}

int Events::set(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = events_.find(id);
  if (found == events_.end()) return EINVAL;
  raise(found->second);
  return 0;
}

int Events::reset(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = events_.find(id);
  if (found == events_.end()) return EINVAL;
  found->second.signalled = false;
  return 0;
}

void Events::enlist(Waiter& waiter, const kfd_event_data& data) {
  Event& event = events_.at(waiter.id);
  const bool aged = event.type == KFD_IOC_EVENT_SIGNAL && last_age(data) != 0 && last_age(data) != event.age;
  waiter.activated = event.signalled || aged;
  event.signalled = event.signalled && !event.auto_reset;
  event.waiters.push_back(&waiter);
}

void Events::discharge(Waiter& waiter, kfd_event_data& data, bool completed) {
  if (waiter.destroyed) return;
  Event& event = events_.at(waiter.id);
  std::erase(event.waiters, &waiter);
  if (!completed || !waiter.activated) return;
  if (event.type != KFD_IOC_EVENT_SIGNAL) {
    data.memory_exception_data = event.exception.memory_exception_data;  // the larger of the union's members
  } else if (last_age(data) != 0) {
    std::memcpy(&data, &event.age, sizeof event.age);
  }
}

int Events::wait(kfd_ioctl_wait_events_args& args) {
  const std::span wanted(reinterpret_cast<kfd_event_data*>(args.events_ptr), args.num_events);
  std::condition_variable woken;
  std::vector<Waiter> waiters;
  waiters.reserve(wanted.size());
  std::unique_lock lock(mutex_);
  args.wait_result = KFD_IOC_WAIT_RESULT_FAIL;
  if (!std::ranges::all_of(wanted, [&](const auto& data) { return events_.contains(data.event_id); })) return EINVAL;
  for (const kfd_event_data& data : wanted) enlist(waiters.emplace_back(Waiter{data.event_id, &woken}), data);

  const auto failed = [&] { return std::ranges::any_of(waiters, &Waiter::destroyed); };
  const auto completed = [&] {
    return args.wait_for_all != 0 ? std::ranges::all_of(waiters, &Waiter::activated)
                                  : std::ranges::any_of(waiters, &Waiter::activated);
  };
  const auto over = [&] { return failed() || completed(); };
  if (args.timeout == kForever) {
    woken.wait(lock, over);
  } else {
    woken.wait_for(lock, std::chrono::milliseconds(args.timeout), over);
  }
  for (size_t at = 0; at < waiters.size(); ++at) discharge(waiters[at], wanted[at], completed());
  if (failed()) return EIO;
  args.wait_result = completed() ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  return 0;
}

void Events::report(uint32_t type, const kfd_event_data& exception) {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, event] : events_) {
    if (event.type != type) continue;
    event.exception = exception;
    raise(event);
  }
}

void Events::report_memory_fault(uint32_t gpu_id, uint64_t address) {
  kfd_event_data data{};
  data.memory_exception_data = {.failure = {.NotPresent = 1}, .va = address, .gpu_id = gpu_id};
  report(KFD_IOC_EVENT_MEMORY, data);
}

void Events::report_reset(uint32_t gpu_id) {
  kfd_event_data data{};
  data.hw_exception_data = {.reset_type = KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
                            .reset_cause = KFD_HW_EXCEPTION_GPU_HANG,
                            .memory_lost = 1,
                            .gpu_id = gpu_id};
  report(KFD_IOC_EVENT_HW_EXCEPTION, data);
}

}  // namespace emu::preload
