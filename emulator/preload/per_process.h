#pragma once

#include <pthread.h>

#include <atomic>

namespace emu::preload {

// The one T of this process. It is never destroyed, because threads use it until the very end. A forked child lets go
// of its parent's descriptors through T::abandon, and starts afresh.
template <typename T>
class PerProcess {
 public:
  static T& get() {
    if (T* existing = find()) return *existing;
    [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
      if (T* inherited = instance_.exchange(nullptr)) inherited->abandon();
    });
    T* fresh = new T;
    T* other = nullptr;
    if (instance_.compare_exchange_strong(other, fresh)) return *fresh;
    delete fresh;
    return *other;
  }

  static T* find() { return instance_.load(); }

 private:
  static inline std::atomic<T*> instance_ = nullptr;
};

}  // namespace emu::preload
