#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "collector/model/device.h"

namespace wavemeter::figures {

// What somebody did on one device in a stretch of time. What was not measured is left out.
struct Work {
  Board board;
  double seconds = 0;
  double active_seconds = 0;
  double waiting_seconds = 0;
  double others_seconds = 0;   // for which its neighbours were active
  double uncertain_ratio = 0;  // the most, of any event's count, that may be a neighbour's
  std::optional<double> launches;
  std::optional<double> watts;
  bool watts_include_cpu = false;
  std::map<std::string, double, std::less<>> rates;          // of events, for each second in which they were counted
  std::map<std::string, std::string, std::less<>> absences;  // such as "stuck"; else an event is "not counted"

  void add_rate(const std::string& event, double count, double uncertain, double counted_seconds) {
    rates[event] = count / counted_seconds;
    if (count > 0) uncertain_ratio = std::clamp(uncertain / count, uncertain_ratio, 1.0);
  }
};

}  // namespace wavemeter::figures
