#include "exporter/metrics/catalogue/event_series.h"

#include <cstring>

namespace wavemeter::catalogue {
namespace {

using exposition::Labels;

// The dimension labels of one layout's cells. GPUs of one model, and events of one block, have the same cells.
struct CellLabels {
  const std::vector<pm4::Location>* cells;
  std::vector<Labels> labels;
};

Labels dimension_labels(const pm4::Location& cell) {
  Labels labels;
  for (const pm4::Dimension dimension : pm4::kDimensions) {
    if (cell.has(dimension)) labels.add(name_of(dimension), cell[dimension]);
  }
  return labels;
}

// In one call, where operator== would make one for each cell.
bool are_equal(std::span<const pm4::Location> left, std::span<const pm4::Location> right) {
  static_assert(std::has_unique_object_representations_v<pm4::Location>);
  return left.size() == right.size() &&
         (left.empty() || std::memcmp(left.data(), right.data(), left.size_bytes()) == 0);
}

const std::vector<Labels>& labels_of(const std::vector<pm4::Location>& cells, std::vector<CellLabels>& known) {
  for (const CellLabels& entry : known) {
    if (are_equal(*entry.cells, cells)) return entry.labels;
  }
  std::vector<Labels>& labels = known.emplace_back(CellLabels{.cells = &cells}).labels;
  labels.reserve(cells.size());
  for (const pm4::Location& cell : cells) labels.push_back(dimension_labels(cell));
  return labels;
}

}  // namespace

void EventSeries::add(const EventCounts& counts, const Labels& device, const Labels* owner) {
  if (counts.layout) rows_by_event_[counts.layout->event].push_back({&counts, &device, owner});
}

void EventSeries::write(exposition::Writer& out) const {
  const Labels nobody;
  std::vector<CellLabels> known;
  for (const auto& [event, rows] : rows_by_event_) {
    out.begin_event(event);
    for (const auto& [counts, device, owner] : rows) {
      out.sample_row(counts->values, *device, owner != nullptr ? *owner : nobody,
                     labels_of(counts->layout->cells, known));
    }
  }
}

}  // namespace wavemeter::catalogue
