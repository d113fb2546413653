#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collector/model/counts.h"

namespace wavemeter::accounting {

// Where one event's cells lie in a row of counts.
struct Column {
  size_t slot = 0;  // the same for one event of one device from window to window
  size_t offset = 0;
  size_t size = 0;

  std::span<const uint64_t> of(std::span<const uint64_t> row) const { return row.subspan(offset, size); }
  uint64_t total_of(std::span<const uint64_t> row) const;
};

// Lays the events of a device's windows side by side in one row, summed over the dimensions that workloads lack.
class EventColumns {
 public:
  void load(const CounterWindow& window, pm4::DimensionSet kept);

  // Of the latest window, in the order of its events.
  std::span<const Column> columns() const { return columns_; }
  std::span<const uint64_t> row() const { return row_; }

  size_t slots() const { return slots_.size(); }
  // One for each cell and one for the uncertain part, of every event seen since the last call of events_changed().
  size_t series() const;
  void events_changed();

  const EventLayoutPtr& layout(size_t slot) const { return slots_[slot].projection.layout; }

 private:
  struct Slot {
    EventLayoutPtr source;
    pm4::DimensionSet kept;
    Projection projection;
    bool in_use = false;
  };

  size_t slot_for(const EventLayoutPtr& layout, pm4::DimensionSet kept);

  std::vector<Slot> slots_;
  std::vector<Column> columns_;
  std::vector<uint64_t> row_;
};

}  // namespace wavemeter::accounting
