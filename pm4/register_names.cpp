#include "pm4/register_names.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

using Names = std::unordered_map<uint32_t, std::string_view>;

Names parse_names(const Generation& generation) {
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

std::string_view register_name(const Generation& generation, uint32_t address) {
  // Each is parsed when first asked for, since most streams are of one generation.
  static std::mutex mutex;
  static std::map<std::string_view, Names> parsed;
  const std::scoped_lock lock(mutex);
  Names& names = parsed[generation.name];
  if (names.empty()) names = parse_names(generation);
  const auto found = names.find(address);
  return found == names.end() ? std::string_view() : found->second;
}

}  // namespace wavemeter::pm4
