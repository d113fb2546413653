#include "exporter/metrics/exposition/negotiation.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace wavemeter::exposition {
namespace {

// One element of a header's list, such as text/plain;version=0.0.4;q=0.5
struct Choice {
  std::string name;
  std::string version;
  double weight = 1;
};

std::vector<std::string_view> split_outside_quotes(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (text[i] == separator && !quoted) {
      pieces.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  pieces.push_back(trim(text.substr(start)));
  return pieces;
}

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2) : text;
}

// A weight that cannot be read refuses its choice.
double parse_weight(std::string_view text) {
  double weight = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), weight);
  return error == std::errc{} && end == text.data() + text.size() && weight >= 0 && weight <= 1 ? weight : 0;
}

std::vector<Choice> parse_choices(std::string_view header) {
  std::vector<Choice> choices;
  for (const std::string_view element : split_outside_quotes(header, ',')) {
    const auto parts = split_outside_quotes(element, ';');
    Choice choice{.name = to_lower(parts.front())};
    for (const std::string_view parameter : parts) {
      const size_t equals = parameter.find('=');
      if (equals == std::string_view::npos) continue;
      const std::string key = to_lower(trim(parameter.substr(0, equals)));
      const std::string_view value = unquoted(trim(parameter.substr(equals + 1)));
      if (key == "q") choice.weight = parse_weight(value);
      if (key == "version") choice.version = value;
    }
    choices.push_back(std::move(choice));
  }
  return choices;
}

// The weight under the first of `names` that occurs, since a specific name overrides a wildcard.
std::optional<double> weight_of(const std::vector<Choice>& choices, std::initializer_list<std::string_view> names,
                                std::optional<std::string_view> version = std::nullopt) {
  for (const std::string_view name : names) {
    std::optional<double> best;
    for (const Choice& choice : choices) {
      if (choice.name != name || (version && !choice.version.empty() && choice.version != version)) continue;
      best = std::max(best.value_or(0), choice.weight);
    }
    if (best) return best;
  }
  return std::nullopt;
}

}  // namespace

Format choose_format(std::string_view accept) {
  const auto choices = parse_choices(accept);
  const double open_metrics = weight_of(choices, {"application/openmetrics-text"}, "1.0.0").value_or(0);
  // With names like ours, text 0.0.4 is also text 1.0.0.
  const double text = weight_of(choices, {"text/plain", "text/*", "*/*"}).value_or(0);
  return open_metrics > 0 && open_metrics >= text ? Format::kOpenMetrics : Format::kText;
}

bool wants_gzip(std::string_view accept_encoding) {
  const auto choices = parse_choices(accept_encoding);
  const double gzip = weight_of(choices, {"gzip", "x-gzip", "*"}).value_or(0);
  return gzip > 0 && gzip >= weight_of(choices, {"identity", "*"}).value_or(0);
}

std::string_view content_type_of(Format format) {
  return format == Format::kOpenMetrics ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
                                        : "text/plain; version=0.0.4; charset=utf-8";
}

}  // namespace wavemeter::exposition
