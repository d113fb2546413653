#include "emulator/scenario/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

namespace emu::values {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

// Far more than any run needs, and far from overflow.
constexpr double kLargestQuantity = 1e16;

double quantity(Value value, std::initializer_list<Unit> units, std::string_view wanted) {
  const std::string all = text(value);
  double amount = 0;
  const auto [end, error] = std::from_chars(all.data(), all.data() + all.size(), amount);
  const auto* unit = std::ranges::find(units, std::string_view(end), &Unit::name);
  if (error != std::errc() || unit == units.end() || std::isnan(amount) || amount < 0) {
    refuse(value, fmt::format("'{}' is not {}", all, wanted));
  }
  if (amount * unit->size > kLargestQuantity) refuse(value, fmt::format("'{}' is too large", all));
  return amount * unit->size;
}

EventValue event(Value key) {
  const std::string name = text(key);
  if (const NamedEvent* named = event_named(name)) return {.name = std::string(named->name), .named = named};
  const size_t colon = name.find(':');
  uint32_t id = 0;
  const char* end = name.data() + name.size();
  if (colon == std::string::npos || colon + 1 == name.size() || std::from_chars(&name[colon + 1], end, id).ptr != end) {
    refuse(key, fmt::format("the emulator has no event called '{}'; give it as BLOCK:ID, such as SQ:4", name));
  }
  return {.name = name, .by_id = {block(key, name.substr(0, colon)), id}};
}

}  // namespace

void refuse(Value value, std::string_view cause) {
  throw std::runtime_error(fmt::format("line {}: {}", std::max(value.Mark().line, 0) + 1, cause));
}

std::string text(Value value) {
  if (!value.IsScalar()) refuse(value, "a single value is expected here");
  if (value.Tag() != "tag:yaml.org,2002:binary") return value.Scalar();
  const std::vector<unsigned char> decoded = YAML::DecodeBase64(value.Scalar());
  return {decoded.begin(), decoded.end()};
}

size_t choice(Value value, std::initializer_list<std::string_view> words) {
  const auto* found = std::ranges::find(words, text(value));
  if (found == words.end()) refuse(value, fmt::format("'{}' is none of {}", text(value), fmt::join(words, ", ")));
  return found - words.begin();
}

bool flag(Value value) { return choice(value, {"false", "true"}) == 1; }

bool is_word(Value value, std::string_view word) { return value.IsScalar() && value.Scalar() == word; }

double number(Value value) { return quantity(value, {{"", 1}}, "a number of 0 or more"); }

uint32_t whole_number(Value value) {
  const double amount = number(value);
  if (amount != std::floor(amount) || amount > UINT32_MAX) {
    refuse(value, fmt::format("'{}' is not a whole number below 2^32", text(value)));
  }
  return static_cast<uint32_t>(amount);
}

std::vector<uint32_t> whole_numbers(Value value) {
  if (!value.IsSequence()) return {whole_number(value)};
  std::vector<uint32_t> numbers;
  for (Value item : value) numbers.push_back(whole_number(item));
  return numbers;
}

Nanos duration(Value value) {
  return std::llround(quantity(value, {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}},
                               "a duration with a unit: us, ms, s, m or h"));
}

Nanos positive_duration(Value value) {
  if (duration(value) == 0) refuse(value, "this duration cannot be 0");
  return duration(value);
}

uint64_t bytes(Value value) {
  return std::llround(quantity(value, {{"", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}},
                               "a size in bytes, KiB, MiB or GiB"));
}

BlockKind block(Value value, std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto kind = block_named(upper);
  if (!kind) refuse(value, fmt::format("no GPU has a block called '{}'", name));
  return *kind;
}

std::vector<EventValue> event_values(Value value) {
  if (!value.IsMap() && !value.IsNull()) refuse(value, "a mapping from events to numbers is expected here");
  std::vector<EventValue> events;
  for (const auto& entry : value) events.emplace_back(event(entry.first)).value = number(entry.second);
  return events;
}

void read_mapping(Value mapping, std::initializer_list<Key> keys) {
  if (!mapping.IsMap() && !mapping.IsNull()) refuse(mapping, "a mapping is expected here");
  std::set<std::string> seen;
  for (const auto& entry : mapping) {
    const std::string name = text(entry.first);
    const auto* key = std::ranges::find(keys, name, &Key::name);
    if (key == keys.end()) {
      std::vector<std::string_view> names;
      for (const Key& known : keys) names.push_back(known.name);
      refuse(entry.first, fmt::format("unknown key '{}'; there are {}", name, fmt::join(names, ", ")));
    }
    if (!seen.insert(name).second) refuse(entry.first, fmt::format("'{}' is given twice", name));
    key->read(entry.second);
  }
}

}  // namespace emu::values
