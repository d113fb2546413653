#include "collector/accounting/estimators/columns.h"

#include <algorithm>
#include <numeric>

namespace wavemeter::accounting {

uint64_t Column::total_of(std::span<const uint64_t> row) const {
  const auto cells = of(row);
  return std::accumulate(cells.begin(), cells.end(), uint64_t{0});
}

void EventColumns::load(const CounterWindow& window, pm4::DimensionSet kept) {
  columns_.clear();
  row_.clear();
  for (const EventCounts* event : window.events) {
    const size_t slot = slot_for(event->layout, kept);
    const Projection& projection = slots_[slot].projection;
    const size_t offset = row_.size();
    columns_.push_back({slot, offset, projection.layout->cells.size()});
    row_.resize(offset + projection.layout->cells.size());
    for (size_t cell = 0; cell < event->values.size(); ++cell) {
      row_[offset + projection.target_of_cell[cell]] += event->values[cell];
    }
  }
}

size_t EventColumns::slot_for(const EventLayoutPtr& layout, pm4::DimensionSet kept) {
  auto slot = std::ranges::find(slots_, layout, &Slot::source);
  if (slot == slots_.end()) {
    slot = std::ranges::find_if(slots_, [&](const Slot& known) { return known.source->event == layout->event; });
  }
  if (slot == slots_.end()) slot = slots_.emplace(slots_.end());
  if (slot->source != layout || slot->kept != kept) *slot = {layout, kept, project(*layout, kept)};
  slot->in_use = true;
  return static_cast<size_t>(slot - slots_.begin());
}

size_t EventColumns::series() const {
  size_t series = 0;
  for (const Slot& slot : slots_) series += slot.in_use ? slot.projection.layout->cells.size() + 1 : 0;
  return series;
}

void EventColumns::events_changed() {
  for (Slot& slot : slots_) slot.in_use = false;
}

}  // namespace wavemeter::accounting
