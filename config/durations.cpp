#include "config/durations.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "config/yaml.h"

namespace wavemeter::config {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
};

// Longest first. Formatting takes the first spelling of each.
constexpr auto kUnits = std::to_array<Unit>({{"d", 24h},
                                             {"h", 1h},
                                             {"m", 1min},
                                             {"min", 1min},
                                             {"s", 1s},
                                             {"sec", 1s},
                                             {"ms", 1ms},
                                             {"us", 1us},
                                             {"\u00B5s", 1us},
                                             {"ns", 1ns}});
constexpr Duration kLongest = 24h * 3650;
constexpr std::string_view kDigits = "0123456789.";

std::string_view take_prefix(std::string_view& text, size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::optional<double> parse_decimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  if (const auto bare = parse_decimal(text); bare && std::isfinite(*bare) && *bare >= 0) {
    if (*bare == 0) return Duration::zero();
    return fail("the duration {0} has no unit; write {0}ms, {0}s or {0}m", text);
  }
  const std::string lower = to_lower(text);
  std::string_view rest = lower;
  double nanoseconds = 0;
  do {
    const auto count = parse_decimal(take_prefix(rest, rest.find_first_not_of(kDigits)));
    const auto* unit = std::ranges::find(kUnits, trim(take_prefix(rest, rest.find_first_of(kDigits))), &Unit::name);
    if (!count || unit == kUnits.end()) {
      return fail("{} is not a duration; write a number and ms, s, m, h or d, such as 100ms or 1h30m",
                  yaml::quote(text));
    }
    nanoseconds += *count * static_cast<double>(unit->length.count());
  } while (!rest.empty());
  if (nanoseconds > static_cast<double>(kLongest.count())) return fail("{} is longer than ten years", printable(text));
  return Duration(std::llround(nanoseconds));
}

std::string format_duration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& each) { return duration % each.length == 0ns; });
  return fmt::format("{}{}", duration / unit->length, unit->name);
}

}  // namespace wavemeter::config
