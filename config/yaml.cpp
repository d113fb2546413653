#include "config/yaml.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "config/suggestions.h"

namespace wavemeter::yaml {
namespace {

using Kind = Node::Kind;

// For a message: a long value is cut.
std::string describe(const Node& node) {
  constexpr size_t kLongest = 60;
  if (node.kind == Kind::kList) return "a list";
  if (node.kind == Kind::kMap) return "a map";
  if (node.kind == Kind::kNull) return "an empty value";
  return node.text.size() <= kLongest ? quote(node.text) : quote(node.text.substr(0, kLongest) + "...");
}

std::optional<double> parse_number(std::string_view text) {
  std::string digits = to_lower(trim(text));
  std::erase(digits, '_');
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (digits.starts_with("0x")) return parse_integer<uint32_t>(digits, 16);
  double value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

Failure Position::fail(std::string_view message) const {
  const std::string_view name = source ? std::string_view(*source) : "settings";
  if (line == 0) return wavemeter::fail("{}: {}", name, message);
  return wavemeter::fail("{}:{}:{}: {}", name, line, column, message);
}

const Node* Node::find(std::string_view name) const {
  if (kind != Kind::kMap) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() || found->kind == Kind::kNull ? nullptr : &*found;
}

Failure Node::fail(std::string_view message) const {
  return position.fail(key.empty() ? std::string(message) : fmt::format("{}: {}", printable(key), message));
}

Result<> expect_map(const Node& node, std::span<const std::string> keys) {
  if (node.kind == Kind::kNull) return {};
  if (node.kind != Kind::kMap) {
    return node.fail(
        fmt::format("expected lines of key: value, with a space after the colon, but found {}; the keys here are {}",
                    describe(node), config::list_words(keys, "and")));
  }
  for (const Node& child : node.children) {
    if (std::ranges::find(keys, child.key) != keys.end()) continue;
    std::string fix = config::suggest(child.key, keys);
    if (fix.empty()) fix = "the keys here are " + config::list_words(keys, "and");
    return child.key_position.fail(fmt::format("unknown key {}; {}", quote(child.key), fix));
  }
  return {};
}

Result<std::string> as_string(const Node& node) {
  if (node.kind != Kind::kScalar) return node.fail(fmt::format("expected one value, but found {}", describe(node)));
  return node.text;
}

Result<bool> as_bool(const Node& node) {
  constexpr std::array<std::string_view, 8> kWords = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  const auto* found = std::ranges::find(kWords, to_lower(trim(node.text)));
  if (found == kWords.end()) return node.fail(fmt::format("expected true or false, but found {}", describe(node)));
  return (found - kWords.begin()) % 2 == 1;
}

Result<double> as_number(const Node& node, double least, double most) {
  const auto value = parse_number(node.text);
  if (!value || *value < least || *value > most) {
    return node.fail(fmt::format("expected a plain number from {} to {}, but found {}", least, most, describe(node)));
  }
  return *value;
}

Result<uint32_t> as_integer(const Node& node, uint32_t least, uint32_t most) {
  const auto value = as_number(node, least, most);
  if (!value || *value != std::floor(*value)) {
    return node.fail(fmt::format("expected a whole number from {} to {}, but found {}", least, most, describe(node)));
  }
  if (const std::string_view text = trim(node.text); text.ends_with(".000")) {
    return node.fail(fmt::format("{0} could mean {1} or {1}000; write it without the point", printable(text), *value));
  }
  return static_cast<uint32_t>(*value);
}

Result<std::vector<Node>> as_words(const Node& node) {
  if (node.kind == Kind::kMap) return node.fail("expected a list such as [a, b], but found a map");
  std::vector<Node> words;
  for (const Node& item : node.kind == Kind::kList ? std::span(node.children) : std::span(&node, 1)) {
    if (item.kind == Kind::kNull) continue;
    auto text = as_string(item);
    if (!text) return Failure(text.error());
    std::ranges::replace_if(*text, [](char c) { return c == ',' || c == '\n' || c == '\t'; }, ' ');
    for (const std::string_view word : split(*text, ' ')) {
      if (words.size() == kMaxValues) return item.fail(fmt::format("more than {} items; use fewer", kMaxValues));
      words.push_back({.kind = Kind::kScalar, .text = std::string(word), .key = item.key, .position = item.position});
    }
  }
  return words;
}

Result<size_t> as_choice(const Node& node, std::span<const std::string> choices) {
  // Helm, and other readers of YAML 1.1, turn on and off into true and false.
  const auto as_switch = as_bool(node);
  const std::string wanted = as_switch ? (*as_switch ? "on" : "off") : to_lower(trim(node.text));
  const auto found =
      std::ranges::find_if(choices, [&](const std::string& choice) { return to_lower(choice) == wanted; });
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  return node.fail(fmt::format("expected {}, but found {}", config::list_words(choices), describe(node)));
}

std::string quote(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return '"' + printable(escaped) + '"';
}

}  // namespace wavemeter::yaml
