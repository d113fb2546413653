#pragma once

#include <span>
#include <vector>

#include "collector/accounting/estimators/columns.h"

namespace wavemeter::accounting {

// One party's counts on one device, cell by cell. No change of dimensions or layout loses a count: cells that the new
// layout lacks stay as they are.
class CellTotals {
 public:
  // Adds a share of the latest row. An empty share starts the series at zero.
  void add(const EventColumns& columns, std::span<const uint64_t> share);
  void add(std::span<const EventCounts> events, pm4::DimensionSet kept);
  // Sums over the other dimensions.
  void keep(pm4::DimensionSet kept) { add({}, kept); }

  // An event can appear twice, with other cells.
  std::vector<EventCounts> list() const;

 private:
  void fit(EventCounts& totals, const EventLayoutPtr& layout);

  std::vector<EventCounts> by_slot_;  // in the layouts of the columns
  std::vector<EventCounts> others_;
};

}  // namespace wavemeter::accounting
