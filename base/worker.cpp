#include "base/worker.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>

namespace wavemeter {

struct Worker::Signals {
  std::mutex mutex;
  std::condition_variable changed;
  bool woken = false;
  bool stopping = false;
  bool finished = false;

  void raise(bool& flag) {
    {
      const std::scoped_lock lock(mutex);
      flag = true;
    }
    changed.notify_all();
  }

  // False when it is time to stop.
  bool pause(Duration length) {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, length, [this] { return woken || stopping; });
    woken = false;
    return !stopping;
  }
};

Worker::Worker(std::string name, Step step)
    : signals_(std::make_shared<Signals>()),
      thread_([signals = signals_, name = std::move(name), step = std::move(step)] {
        constexpr size_t kLongestThreadName = 15;
        pthread_setname_np(pthread_self(), name.substr(0, kLongestThreadName).c_str());
        while (signals->pause(step())) {
        }
        signals->raise(signals->finished);
      }) {}

Worker::~Worker() {
  signals_->raise(signals_->stopping);
  if (thread_.joinable()) thread_.join();
}

void Worker::wake() { signals_->raise(signals_->woken); }

void Worker::stop_within(Duration patience) {
  if (!thread_.joinable()) return;
  signals_->raise(signals_->stopping);
  std::unique_lock lock(signals_->mutex);
  const bool finished = signals_->changed.wait_for(lock, patience, [this] { return signals_->finished; });
  lock.unlock();
  if (finished) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

}  // namespace wavemeter
