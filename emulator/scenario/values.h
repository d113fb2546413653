#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/scenario.h"

// Strict readers of YAML values. They throw a std::runtime_error that gives the line and the cause.
namespace emu::values {

using Value = const YAML::Node&;

[[noreturn]] void refuse(Value value, std::string_view cause);

std::string text(Value value);
// Its position among the words.
size_t choice(Value value, std::initializer_list<std::string_view> words);
bool flag(Value value);
bool is_word(Value value, std::string_view word);
double number(Value value);
uint32_t whole_number(Value value);
std::vector<uint32_t> whole_numbers(Value value);
Nanos duration(Value value);
Nanos positive_duration(Value value);
uint64_t bytes(Value value);
BlockKind block(Value value, std::string_view name);
std::vector<EventValue> event_values(Value value);

struct Key {
  std::string_view name;
  std::function<void(Value)> read;
};
// Refuses keys that are unknown or repeated. Nothing at all counts as an empty mapping.
void read_mapping(Value mapping, std::initializer_list<Key> keys);

}  // namespace emu::values
