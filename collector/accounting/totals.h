#pragma once

#include "collector/accounting/cell_totals.h"
#include "collector/accounting/device_book.h"
#include "collector/model/activity.h"

namespace wavemeter::accounting {

// What the series of a workload or a process show on one device.
struct Totals {
  Usage usage;  // without its events. What is not a total holds for `last_window` or `last_step`
  CellTotals cells;
  uint64_t last_window = 0;
  TimePoint last_step;
  size_t series = 0;  // how many of the cap it holds

  // Readies it for the device's current window.
  void enter(const DeviceBook& book);
  void add_use(const ProcessUse& use);
  void add_active(Duration time, Method method);
  void add_waiting(Duration time);
  void add_uncertain(const EventColumns& columns, std::span<const uint64_t> counts);  // one for each column
  void add_energy(Energy energy, double watts, TimePoint step_end);
  void add(const Usage& other, pm4::DimensionSet kept);

  Usage now(DeviceId device, const DeviceBook& book) const;
};

// Whether it would be the same in the next snapshot, if nothing were added.
inline bool is_at_rest(const Usage& usage) { return !usage.present && usage.active_watts == 0; }

}  // namespace wavemeter::accounting
