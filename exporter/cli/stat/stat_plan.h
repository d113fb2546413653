#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/settings.h"
#include "exporter/status/view.h"
#include "pm4/location.h"

// From what was typed after -e and --per to the rows that stat prints. No I/O.
namespace wavemeter::cli {

struct EventSpec {
  std::string text;   // as typed
  std::string name;   // of an event or a preset, in canonical form
  std::string label;  // from a name= term
  pm4::Location filter;
};

// One argument of -e: a list of sq_waves, sq_waves,se=1,sa=0 and amdgpu_pmu/sq_waves,se=2/.
Result<std::vector<EventSpec>> parse_event_specs(std::string_view text, const std::vector<config::CustomEvent>& custom);
Result<pm4::Dimension> parse_dimension(std::string_view name);

// One event of one spec on one device.
struct StatCounter {
  std::string gpu;  // GpuView::name()
  std::string event;
  std::string label;
  bool supported = true;
  bool shown = true;  // else it is counted only for figures
  pm4::Location filter;
  pm4::DimensionSet split;
  std::vector<pm4::Location> places;  // one for each row; they have the dimensions of `split`

  // The row that a cell adds to, if any.
  std::optional<pm4::Location> place_of(const pm4::Location& cell) const;
  // Whether counts that keep these dimensions are fine enough.
  bool can_use(const status::Counts& counts) const;
};

// Fails, saying what exists, where a spec or `per` fits none of the GPUs. An event whose block lacks `per` is not
// split.
Result<std::vector<StatCounter>> plan_counters(const status::NodeView& view, std::span<const EventSpec> specs,
                                               std::optional<pm4::Dimension> per,
                                               const std::vector<config::CustomEvent>& custom);

// Such as se=1,sa=0.
std::string describe(const pm4::Location& location);

}  // namespace wavemeter::cli
