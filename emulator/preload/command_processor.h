#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "emulator/preload/queue.h"
#include "emulator/wire/connection.h"

namespace emu::preload {

// The thread that serves all of a process's queues, and hears of GPU resets.
class CommandProcessor {
 public:
  void start();
  void wake() const;
  void stop_polling() { polls_ = false; }
  // No packet runs while the result is held, which add, update and remove require.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(mutex_); }

  void add(const kfd_ioctl_create_queue_args& args);
  void update(const kfd_ioctl_update_queue_args& args);
  void remove(uint32_t queue_id) { queues_.erase(queue_id); }

  // Puts a GPU's doorbells at `address`. Returns as mmap does.
  void* map_doorbells(uint64_t offset, void* address);
  void abandon() { notices_ = {}; }

 private:
  [[noreturn]] void run();
  Nanos step();
  void sleep(Nanos until);
  void* doorbells(uint64_t offset);

  std::mutex mutex_;
  std::map<uint32_t, Queue> queues_;
  std::map<uint64_t, void*> doorbells_;  // our own view, which stays when ROCr unmaps its one
  Nanos newest_queue_ = 0;
  std::atomic<bool> polls_ = true;
  std::atomic<int> wake_fd_ = -1;
  wire::Connection notices_;
};

}  // namespace emu::preload
