#include "collector/accounting/cell_totals.h"

#include <algorithm>
#include <map>
#include <utility>

namespace wavemeter::accounting {
namespace {

using Cells = std::map<pm4::Location, uint64_t>;

void gather(const EventCounts& counts, Cells& cells) {
  for (size_t cell = 0; cell < counts.values.size(); ++cell) cells[counts.layout->cells[cell]] += counts.values[cell];
}

EventCounts counts_of(const std::string& event, const Cells& cells) {
  EventLayout layout{.event = event};
  std::vector<uint64_t> values;
  for (const auto& [cell, value] : cells) {
    layout.cells.push_back(cell);
    values.push_back(value);
  }
  return {std::make_shared<const EventLayout>(std::move(layout)), std::move(values)};
}

}  // namespace

void CellTotals::add(const EventColumns& columns, std::span<const uint64_t> share) {
  if (by_slot_.size() < columns.slots()) by_slot_.resize(columns.slots());
  for (const Column& column : columns.columns()) {
    EventCounts& totals = by_slot_[column.slot];
    if (totals.layout != columns.layout(column.slot)) fit(totals, columns.layout(column.slot));
    if (!share.empty()) std::ranges::transform(totals.values, column.of(share), totals.values.begin(), std::plus{});
  }
}

void CellTotals::fit(EventCounts& totals, const EventLayoutPtr& layout) {
  Cells cells;
  gather(totals, cells);
  std::erase_if(others_, [&](const EventCounts& other) {
    if (other.layout->event == layout->event) gather(other, cells);
    return other.layout->event == layout->event;
  });
  totals = {layout, std::vector<uint64_t>(layout->cells.size())};
  for (size_t cell = 0; cell < totals.values.size(); ++cell) {
    if (const auto known = cells.extract(layout->cells[cell])) totals.values[cell] = known.mapped();
  }
  std::erase_if(cells, [](const auto& cell) { return cell.second == 0; });
  if (!cells.empty()) others_.push_back(counts_of(layout->event, cells));
}

void CellTotals::add(std::span<const EventCounts> events, pm4::DimensionSet kept) {
  std::vector<EventCounts> all = list();
  all.insert(all.end(), events.begin(), events.end());
  std::map<std::string, Cells> sums;
  for (const EventCounts& counts : all) {
    EventCounts summed;
    add_projected(summed, project(*counts.layout, kept), counts.values);
    gather(summed, sums[counts.layout->event]);
  }
  by_slot_.clear();
  others_.clear();
  for (const auto& [event, cells] : sums) others_.push_back(counts_of(event, cells));
}

std::vector<EventCounts> CellTotals::list() const {
  std::vector<EventCounts> events;
  events.reserve(by_slot_.size() + others_.size());
  std::ranges::copy_if(by_slot_, std::back_inserter(events),
                       [](const EventCounts& each) { return each.layout != nullptr; });
  events.insert(events.end(), others_.begin(), others_.end());
  return events;
}

}  // namespace wavemeter::accounting
