#include "exporter/jobs/times.h"

#include <algorithm>
#include <charconv>
#include <ctime>

#include "base/text.h"
#include "config/durations.h"

namespace wavemeter::jobs {
namespace {

using namespace std::chrono;

constexpr WallTime kLatest = sys_days(year(2200) / 1 / 1);

std::optional<double> take_decimal(std::string_view& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  if (error != std::errc{} || !(value >= 0)) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return value;
}

// What follows the seconds: perhaps a fraction, and perhaps a zone.
std::optional<Duration> parse_tail(std::string_view tail) {
  const double fraction = tail.starts_with('.') ? take_decimal(tail).value_or(-1) : 0;
  if (fraction < 0) return std::nullopt;
  const Duration part = round<microseconds>(duration<double>(fraction));
  if (tail.empty() || tail == "Z" || tail == "z") return part;
  // In a URL's query, a plus sign turns into a space.
  if (tail.size() != 6 || tail[3] != ':' || std::string_view("+ -").find(tail[0]) == std::string_view::npos)
    return std::nullopt;
  const auto whole = parse_integer<uint8_t>(tail.substr(1, 2));
  const auto rest = parse_integer<uint8_t>(tail.substr(4));
  if (!whole || !rest || *whole > 23 || *rest > 59) return std::nullopt;
  return part + ((tail[0] == '-' ? 1 : -1) * (hours(*whole) + minutes(*rest)));
}

std::optional<WallTime> parse_date(const std::string& text) {
  for (const char* form : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d", "%Y-%m"}) {
    std::tm parts{.tm_mday = 1};
    const char* const rest = ::strptime(text.c_str(), form, &parts);
    if (rest == nullptr ||
        (*rest != 0 && !std::string_view(form).ends_with('S') && !std::string_view(form).ends_with('M')))
      continue;
    const year_month_day date = year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
    const std::optional<Duration> tail = parse_tail(rest);
    if (!date.ok() || !tail || date.year() < year(1970) || date.year() >= year(2200)) return std::nullopt;
    return sys_days(date) + hours(parts.tm_hour) + minutes(parts.tm_min) + seconds(parts.tm_sec) + *tail;
  }
  return std::nullopt;
}

}  // namespace

Result<WallTime> parse_time(std::string_view text, WallTime now) {
  std::string_view rest = text;
  if (const auto number = take_decimal(rest); number && rest.empty()) {
    if (*number < to_seconds(kLatest.time_since_epoch()))
      return WallTime(round<microseconds>(duration<double>(*number)));
  } else if (const auto date = parse_date(std::string(text))) {
    return *date;
  } else if (const auto age = config::parse_duration(text)) {
    return now - *age;
  }
  return fail("\"{}\" is not a time; write 2026-10-01, 2026-10-01T08:00:00Z, Unix seconds, or an age such as 36h",
              printable(text));
}

std::string format_time(WallTime time) {
  const auto day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(floor<milliseconds>(time - day));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

}  // namespace wavemeter::jobs
