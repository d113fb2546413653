#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace wavemeter::energy {

// The latest `Capacity` values.
template <typename T, size_t Capacity>
class Ring {
 public:
  void push(const T& value) { values_[pushed_++ % Capacity] = value; }
  size_t size() const { return std::min(pushed_, Capacity); }
  size_t pushed() const { return pushed_; }
  // Age 0 is the newest.
  T& at_age(size_t age) { return values_[(pushed_ - 1 - age) % Capacity]; }
  const T& at_age(size_t age) const { return values_[(pushed_ - 1 - age) % Capacity]; }

 private:
  std::array<T, Capacity> values_{};
  size_t pushed_ = 0;
};

}  // namespace wavemeter::energy
