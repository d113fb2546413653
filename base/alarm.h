#pragma once

#include "base/fd.h"
#include "base/time.h"

namespace wavemeter {

// Lets one thread sleep on descriptors and a time, and any other wake it. A ring is kept until the next sleep.
class Alarm {
 public:
  Alarm();

  void ring() const;
  // Also ends when one of the descriptors can be read. A negative one is ignored.
  void sleep_until(TimePoint time, int descriptor, int another = -1) const;

 private:
  UniqueFd rings_;
};

}  // namespace wavemeter
