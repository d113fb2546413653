#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "collector/model/counts.h"
#include "exporter/metrics/exposition/writer.h"

namespace wavemeter::catalogue {

// Writes a Metric whose name holds <event>: one family for each event, one sample with dimension labels for each cell.
// Counts may be added in any order. It keeps pointers to what it is given, until write().
class EventSeries {
 public:
  void add(const EventCounts& counts, const exposition::Labels& device, const exposition::Labels* owner = nullptr);
  void write(exposition::Writer& out) const;

 private:
  struct Row {
    const EventCounts* counts;
    const exposition::Labels* device;
    const exposition::Labels* owner;
  };
  std::map<std::string_view, std::vector<Row>> rows_by_event_;
};

}  // namespace wavemeter::catalogue
