#pragma once

namespace wavemeter::recording {

struct Estimate {
  double value = 0;
  double doubt = 0;  // how far the truth may lie to either side

  // Errors are taken to persist, so they add up.
  Estimate& operator+=(const Estimate& other) {
    value += other.value;
    doubt += other.doubt;
    return *this;
  }
};

}  // namespace wavemeter::recording
