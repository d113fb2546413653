#pragma once

#include <string_view>

namespace wavemeter::exposition {

enum class Format { kText, kOpenMetrics };

enum class Type { kCounter, kGauge, kInfo };

// In a family's name and help, stands for the name of each hardware event.
inline constexpr std::string_view kEventPlaceholder = "<event>";

struct Family {
  std::string_view name;  // as samples carry it: a counter's ends in _total, an info's in _info
  Type type = Type::kGauge;
  std::string_view unit;    // the name's last word before _total, where that is a unit: seconds, bytes, joules, ...
  std::string_view labels;  // for the reference, separated by spaces: label names, or device, workload, dimensions
  std::string_view help;
};

constexpr std::string_view name_of(Type type) {
  if (type == Type::kCounter) return "counter";
  return type == Type::kInfo ? "info" : "gauge";
}

// What a sample's name has beyond its OpenMetrics family's.
constexpr std::string_view suffix_of(Type type) {
  if (type == Type::kCounter) return "_total";
  return type == Type::kInfo ? "_info" : "";
}

}  // namespace wavemeter::exposition
