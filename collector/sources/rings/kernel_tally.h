#pragma once

#include <array>
#include <span>
#include <vector>

#include "collector/model/launches.h"

namespace wavemeter::activity {

// Launches and waves by kernel. Past kMaxKernelsApart, the rest are one.
class KernelTally {
 public:
  void add(const KernelWaves& dispatch) {
    uint16_t* place = find(dispatch.kernel);
    const bool no_room = *place == 0 && sums_.size() >= kMaxKernelsApart;
    if (no_room) place = find(kOtherKernels);
    if (*place == 0) {
      sums_.push_back({no_room ? kOtherKernels : dispatch.kernel});
      launches_.push_back(0);
      *place = static_cast<uint16_t>(sums_.size());
    }
    sums_[*place - 1].waves += dispatch.waves;
    ++launches_[*place - 1];
  }

  void clear() {
    if (!sums_.empty()) places_.fill(0);
    sums_.clear();
    launches_.clear();
  }

  std::span<const KernelWaves> sums() const { return sums_; }
  std::span<const uint32_t> launches() const { return launches_; }

 private:
  static constexpr int kPlaceBits = 9;
  static_assert(kMaxKernelsApart < 1U << kPlaceBits);

  uint16_t* find(uint64_t kernel) {
    size_t at = kernel * 0x9E3779B97F4A7C15 >> (64 - kPlaceBits);
    while (places_[at] != 0 && sums_[places_[at] - 1].kernel != kernel) at = (at + 1) % places_.size();
    return &places_[at];
  }

  std::array<uint16_t, 1U << kPlaceBits> places_{};  // one more than an index into `sums_`, or 0
  std::vector<KernelWaves> sums_;
  std::vector<uint32_t> launches_;
};

}  // namespace wavemeter::activity
