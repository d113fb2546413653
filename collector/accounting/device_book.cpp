#include "collector/accounting/device_book.h"

#include <algorithm>
#include <utility>

namespace wavemeter::accounting {

void Holders::accrue(TimePoint until) {
  if (until <= accrued_until_) return;
  Duration left = until - std::exchange(accrued_until_, until);
  const bool has_job =
      std::ranges::any_of(list, [](const Holder& each) { return each.current && each.scheduler == Scheduler::kSlurm; });
  const auto pays = [&](const Holder& each) {
    return each.current && (each.scheduler == Scheduler::kSlurm) == has_job;
  };
  auto payers = std::ranges::count_if(list, pays);
  for (Holder& holder : list) {
    if (!pays(holder)) continue;
    const Duration part = left / payers--;
    holder.due += part;
    left -= part;
  }
}

EventTotals::Entry& EventTotals::entry_for(const EventLayoutPtr& layout) {
  auto entry = std::ranges::find_if(entries_, [&](const Entry& each) { return each.total.counts.layout == layout; });
  if (entry != entries_.end()) return *entry;
  entry = std::ranges::find(entries_, layout->event, [](const Entry& each) { return each.total.counts.layout->event; });
  if (entry == entries_.end()) entry = entries_.emplace(entries_.end());
  EventCounts& counts = entry->total.counts;
  // With other cells it is another device under the old name. Keeping some would make their sum fall, but not to zero.
  if (!counts.layout || *counts.layout != *layout)
    entry->total = {{layout, std::vector<uint64_t>(layout->cells.size())}};
  counts.layout = layout;
  entry->shown = project(*layout, kept_);
  return *entry;
}

void EventTotals::add(const CounterWindow& window) {
  for (const EventCounts* event : window.events) {
    EventTotal& total = entry_for(event->layout).total;
    std::ranges::transform(event->values, total.counts.values, total.counts.values.begin(), std::plus{});
    total.counted += window.counted;
  }
}

void EventTotals::restore(const std::vector<EventTotal>& events) {
  for (const EventTotal& event : events) entry_for(event.counts.layout).total = event;
}

void EventTotals::keep(pm4::DimensionSet kept) {
  if (std::exchange(kept_, kept) == kept) return;
  for (Entry& entry : entries_) entry.shown = project(*entry.total.counts.layout, kept);
}

std::vector<EventTotal> EventTotals::in_full() const {
  std::vector<EventTotal> events(entries_.size());
  std::ranges::transform(entries_, events.begin(), &Entry::total);
  return events;
}

std::vector<EventTotal> EventTotals::as_kept() const {
  std::vector<EventTotal> events;
  events.reserve(entries_.size());
  for (const auto& [total, shown] : entries_) {
    add_projected(events.emplace_back(EventTotal{.counted = total.counted}).counts, shown, total.counts.values);
  }
  return events;
}

size_t DeviceBook::series_per_account() const { return columns.series() + kSeriesBesidesEvents; }

}  // namespace wavemeter::accounting
