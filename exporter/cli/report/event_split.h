#pragma once

#include <map>
#include <span>
#include <vector>

#include "collector/accounting/estimators/cost_fit.h"
#include "exporter/cli/recording/entries.h"
#include "exporter/cli/report/estimate.h"

namespace wavemeter::recording {

// Divides the counts of some windows, which all have the same events, among their kernels: by a cost for a wave of
// each, which is fitted to those windows.
class EventSplit {
 public:
  EventSplit(std::span<const Window* const> windows, ReadIndex index);

  // Of one of those windows: for each of its kernels, each of its events.
  std::vector<double> divide(const Window& window) const;
  // By kernel, then event.
  std::map<uint64_t, std::vector<Estimate>> totals() const;

 private:
  enum class Basis : uint8_t { kCosts, kTime, kWaves };
  // A kernel's number, and whether it is a neighbour's.
  using Key = std::pair<uint64_t, bool>;
  struct Sums;

  static void for_each_row(const Window& window, const auto& visit);
  size_t term_of(Key key) const;
  void choose_terms();
  void learn();
  std::vector<double> weigh(const Window& window, size_t event) const;
  double doubt_of(const Sums& own, size_t term, const std::vector<Sums>& terms, const Sums& all, size_t event) const;

  std::span<const Window* const> windows_;
  ReadIndex index_;
  accounting::CostFit fit_;
  bool is_fitted_ = false;
  std::map<Key, size_t> terms_;
  std::vector<Basis> bases_;                     // by event
  std::vector<accounting::KernelVector> costs_;  // by event, then term
};

// The variance that sampling leaves in a row's seconds.
double sampling_variance(const Row& row, ReadIndex index, double period);

}  // namespace wavemeter::recording
