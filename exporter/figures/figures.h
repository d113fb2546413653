#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "exporter/figures/verdict.h"
#include "exporter/figures/work.h"

// What people are shown of some work: rates beside the board's peaks, and what holds it back.
namespace wavemeter::figures {

struct Figure {
  std::string name;
  std::string title;
  std::string unit;
  std::optional<double> value;    // in that unit
  std::optional<double> of_peak;  // from 0 to 1
  std::string missing;            // why there is no value
};

struct Assessment {
  std::vector<Figure> figures;
  Verdict verdict;

  const Figure* find(std::string_view name) const;
};

Assessment assess(const Work& work);
// For programs: the figures from counters that have a value, in operations or bytes a second, or from 0 to 1.
Values shown_values(const Work& work);

// Figures' names, and "verdict".
using Choice = std::set<std::string, std::less<>>;
inline constexpr std::string_view kVerdict = "verdict";

// From the names of groups and figures. An error lists them.
Result<Choice> choose(std::span<const std::string> words);
bool needs_energy(const Choice& choice);
// Those that the target has.
std::set<std::string> events_for(const Choice& choice, std::string_view target);

// Such as 12.3 or 1204.
std::string format_value(double value);
// Such as "FP32 81.2 TFLOP/s (50% of the peak)". It must have a value.
std::string describe(const Figure& figure);

}  // namespace wavemeter::figures
