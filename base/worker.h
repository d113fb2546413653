#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "base/time.h"

namespace wavemeter {

// A named thread that runs `step` at once, then again after each pause that `step` returns, or when woken.
class Worker {
 public:
  using Step = std::function<Duration()>;

  Worker(std::string name, Step step);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();  // waits for the running step

  void wake();

  // Stops the thread, but leaves it behind if its step has not returned within `patience`. For steps that can block
  // in a driver; such a step must own all that it touches, by capturing shared pointers.
  void stop_within(Duration patience);

 private:
  struct Signals;
  std::shared_ptr<Signals> signals_;
  std::thread thread_;
};

}  // namespace wavemeter
