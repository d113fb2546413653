#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collector/accounting/estimators/columns.h"
#include "collector/accounting/estimators/timeline.h"
#include "collector/accounting/estimators/weights.h"

namespace wavemeter::accounting {

// Divides a row of counts among a timeline's parties, in whole numbers that add up in every cell. Reused from window
// to window.
class Division {
 public:
  // So that a workload which has been idle so far costs no allocation when it wakes.
  void reserve(size_t parties, size_t row_size);

  // Columns that `weights` do not cover go by time and learned rates. Where the window shows a party's rates, its
  // history learns them.
  void divide(const Timeline& timeline, std::span<const Column> columns, std::span<const uint64_t> row,
              const Weights* weights);

  // Empty for a party that gets nothing.
  std::span<const uint64_t> share_of(size_t party) const;

 private:
  struct Claim {
    const Party* party = nullptr;
    size_t index = 0;
    std::optional<double> rate;
    double weight = 0;
    uint64_t bound = 0;  // its weight and all before it, as a fraction of 2^32
  };

  bool weigh_by_packets(const Weights& weights, size_t column, size_t slot, double count);
  void weigh(size_t slot, double count);
  bool weigh_by_rates(double count);
  void weigh_by_presence();
  void hold_to_known_rates(double count);
  void apportion(const Column& column, std::span<const uint64_t> row);

  std::span<const Party> parties_;
  std::vector<Claim> claims_;
  std::vector<uint64_t> shares_;  // a row for each party
  size_t row_size_ = 0;
  uint32_t dither_ = 0;
};

}  // namespace wavemeter::accounting
