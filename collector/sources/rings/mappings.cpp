#include "collector/sources/rings/mappings.h"

#include "base/files.h"

namespace wavemeter::activity {

std::vector<Mapping> mappings_of(TenantMemory& memory) {
  constexpr size_t kLongestMaps = size_t{16} << 20;
  if (memory.check() != TenantMemory::State::kOpen) return {};
  const std::string maps = read_file(memory.directory() + "/maps", kLongestMaps).value_or("");
  const auto hex = [](std::string_view text) { return parse_integer<uint64_t>(text, 16).value_or(0); };
  std::vector<Mapping> mappings;
  for (const std::string_view line : split(maps, '\n')) {
    const auto fields = split(line, ' ');
    const auto ends = split(fields.empty() ? "" : fields[0], '-');
    if (fields.size() < 5 || ends.size() != 2) continue;
    mappings.push_back({.begin = hex(ends[0]),
                        .end = hex(ends[1]),
                        .offset = hex(fields[2]),
                        .is_writable = fields[1].starts_with("rw"),
                        .path = std::string(fields.size() > 5 ? line.substr(fields[5].data() - line.data()) : "")});
  }
  return mappings;
}

}  // namespace wavemeter::activity
