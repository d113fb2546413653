#include "pm4/register_names.h"

#include <unordered_map>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

using Names = std::unordered_map<uint32_t, std::string_view>;

Names parse_names(Generation generation) {
  Names names;
  for (const std::string_view line : split(register_data(generation), '\n')) {
    if (line.starts_with('#')) continue;
    const auto words = split(line, ' ');
    uint32_t address = parse_integer<uint32_t>(words.front(), 16).value();
    for (const std::string_view name : std::span(words).subspan(1)) names.emplace(address++, name);
  }
  return names;
}

}  // namespace

std::string_view register_name(Generation generation, uint32_t address) {
  static const Names kGfx9 = parse_names(Generation::kGfx9);
  static const Names kGfx12 = parse_names(Generation::kGfx12);
  const Names& names = generation == Generation::kGfx9 ? kGfx9 : kGfx12;
  const auto found = names.find(address);
  return found == names.end() ? std::string_view() : found->second;
}

}  // namespace wavemeter::pm4
