#include "collector/sources/drm/fdinfo.h"

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace wavemeter::activity {
namespace {

// "12 KiB" as bytes, or "34 ns" as nanoseconds.
std::optional<uint64_t> parse_quantity(std::string_view text) {
  const size_t space = std::min(text.find(' '), text.size());
  const auto number = parse_integer<uint64_t>(text.substr(0, space));
  const std::string_view unit = trim(text.substr(space));
  int shift = 0;
  if (unit == "KiB" || unit == "kB") {
    shift = 10;
  } else if (unit == "MiB") {
    shift = 20;
  } else if (!unit.empty() && unit != "ns") {
    return std::nullopt;
  }
  if (!number || *number > (std::numeric_limits<uint64_t>::max() >> shift)) return std::nullopt;
  return *number << shift;
}

Duration saturating_sum(Duration total, uint64_t nanoseconds) {
  return total + Duration(std::min<uint64_t>(nanoseconds, (Duration::max() - total).count()));
}

}  // namespace

std::optional<DrmClient> parse_fdinfo(std::string_view text) {
  DrmClient client;
  bool amdgpu = false;
  std::optional<uint64_t> id;
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view key = line.substr(0, colon);
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "drm-driver") {
      amdgpu = value == "amdgpu";
    } else if (key == "drm-pdev") {
      client.pci_address = value;
    } else if (key == "drm-client-id") {
      id = parse_integer<uint64_t>(value);
    } else if (key == "drm-resident-vram" || key == "drm-memory-vram") {  // the second is the first's older name
      client.vram_bytes = parse_quantity(value);
    } else if (key.starts_with("drm-engine-") && value.ends_with(" ns")) {
      client.engine_time = saturating_sum(client.engine_time, parse_quantity(value).value_or(0));
    }
  }
  if (!amdgpu || !id || client.pci_address.empty()) return std::nullopt;
  client.id = *id;
  return client;
}

}  // namespace wavemeter::activity
