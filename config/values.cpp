#include "config/values.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "config/durations.h"
#include "pm4/dimension_names.h"

namespace wavemeter::config {
namespace {

using namespace std::chrono_literals;
using yaml::Node;

constexpr Duration kDay = 24h;
constexpr size_t kMaxAddresses = 16;

bool says(const Node& node, std::string_view word) { return to_lower(trim(node.text)) == word; }

// Helm and other YAML 1.1 tools turn `off` into `false`.
bool says_off(const Node& node) { return says(node, "off") || says(node, "false") || says(node, "never"); }

Result<Duration> read_duration(const Node& node, Duration least, Duration most, std::string_view keyword = {}) {
  const auto text = yaml::as_string(node);
  if (!text) return Failure(text.error());
  const std::string alternative = keyword.empty() ? "" : fmt::format(", or {}", keyword);
  const auto duration = parse_duration(*text);
  if (!duration) return node.fail(duration.error().message + alternative);
  if (*duration < least || *duration > most) {
    return node.fail(fmt::format("{} is out of range; use {} to {}{}", format_duration(*duration),
                                 format_duration(least), format_duration(most), alternative));
  }
  return *duration;
}

Result<Duration> read_phase(const Node& cycle, std::string_view key) {
  const Node* phase = cycle.find(key);
  if (phase == nullptr) return cycle.fail(fmt::format("{} is missing; write {{count_for: 10s, rest_for: 50s}}", key));
  return read_duration(*phase, 100ms, kDay);
}

// A flag or a variable gives both phases in one word, such as 10s/50s.
Node split_duty_cycle(const Node& node) {
  const auto phases = split(node.text, '/');
  if (phases.size() != 2) return node;
  Node cycle{.kind = Node::Kind::kMap, .key = node.key, .position = node.position};
  for (const auto& [key, text] : {std::pair{"count_for", phases[0]}, std::pair{"rest_for", phases[1]}}) {
    cycle.children.push_back(
        {.kind = Node::Kind::kScalar, .text = std::string(text), .key = key, .position = node.position});
  }
  return cycle;
}

}  // namespace

Result<std::string> read_required_path(const Node& node) {
  auto path = yaml::as_string(node);
  if (path && path->empty()) return node.fail("the path is empty; give one, or leave the setting out");
  return path;
}

Result<std::string> read_metric_prefix(const Node& node) {
  auto text = yaml::as_string(node);
  if (!text || text->empty()) return text;
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (std::ranges::all_of(*text, fits) && std::isdigit(static_cast<unsigned char>(text->front())) == 0) return text;
  return node.fail(
      fmt::format("{} cannot begin a metric's name; use letters, digits and _, such as amd_", yaml::quote(*text)));
}

Result<std::vector<std::string>> read_addresses(const Node& node) {
  const auto words = yaml::as_words(node);
  if (!words) return Failure(words.error());
  if (words->empty() || words->size() > kMaxAddresses) {
    return node.fail(fmt::format("expected 1 to {} addresses, such as \":9420\"", kMaxAddresses));
  }
  std::vector<std::string> addresses;
  for (const Node& word : *words) {
    const size_t colon = word.text.rfind(':');
    if (colon == std::string::npos || !parse_integer<uint16_t>(word.text.substr(colon + 1))) {
      return word.fail(
          fmt::format(R"({} does not end in a port up to 65535; write ":9420", "127.0.0.1:9420" or "[::1]:9420")",
                      yaml::quote(word.text)));
    }
    addresses.push_back(word.text);
  }
  return addresses;
}

Result<pm4::DimensionSet> read_dimensions(const Node& node) {
  pm4::DimensionSet dimensions;
  if (says(node, "none")) return dimensions;
  const auto words = yaml::as_words(node);
  if (!words) return Failure(words.error());
  std::vector<std::string> names;
  names.reserve(pm4::kDimensions.size());
  for (const pm4::Dimension dimension : pm4::kDimensions) names.emplace_back(name_of(dimension));
  for (const Node& word : *words) {
    const auto index = yaml::as_choice(word, names);
    if (!index) return Failure(index.error());
    dimensions.insert(pm4::kDimensions.at(*index));
  }
  return dimensions;
}

Result<std::optional<Duration>> read_window(const Node& node) {
  if (says(node, "auto")) return std::nullopt;
  return read_duration(node, 5ms, 10min, "auto");
}

Result<std::optional<Duration>> read_idle_stop(const Node& node) {
  if (says_off(node)) return std::nullopt;
  return read_duration(node, 100ms, kDay, "never");
}

Result<Duration> read_retain(const Node& node) { return read_duration(node, 0s, 7 * kDay); }

Result<Duration> read_jobs_retain(const Node& node) { return read_duration(node, 1s, 3650 * kDay); }

Result<std::optional<DutyCycle>> read_duty_cycle(const Node& node) {
  if (says_off(node)) return std::nullopt;
  const Node cycle = split_duty_cycle(node);
  const std::vector<std::string> keys = {"count_for", "rest_for"};
  if (const auto checked = yaml::expect_map(cycle, keys); !checked) return Failure(checked.error());
  if (cycle.children.empty()) return std::nullopt;
  const auto on = read_phase(cycle, keys[0]);
  if (!on) return Failure(on.error());
  const auto off = read_phase(cycle, keys[1]);
  if (!off) return Failure(off.error());
  return DutyCycle{*on, *off};
}

Result<std::optional<double>> read_idle_watts(const Node& node) {
  if (says(node, "auto")) return std::nullopt;
  return yaml::as_number(node, 0, 2000);
}

std::string write_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return "[" + text + "]";
}

std::string write_strings(const std::vector<std::string>& items) {
  std::vector<std::string> quoted(items.size());
  std::ranges::transform(items, quoted.begin(), yaml::quote);
  return write_list(quoted);
}

std::string write_dimensions(pm4::DimensionSet dimensions) { return write_list(names_of(dimensions)); }

std::string write_window(const std::optional<Duration>& window) { return window ? format_duration(*window) : "auto"; }

std::string write_idle_stop(const std::optional<Duration>& idle_stop) {
  return idle_stop ? format_duration(*idle_stop) : "never";
}

std::string write_duty_cycle(const std::optional<DutyCycle>& cycle) {
  if (!cycle) return "never";
  return fmt::format("{{count_for: {}, rest_for: {}}}", format_duration(cycle->on), format_duration(cycle->off));
}

std::string write_idle_watts(const std::optional<double>& watts) { return watts ? fmt::format("{}", *watts) : "auto"; }

}  // namespace wavemeter::config
