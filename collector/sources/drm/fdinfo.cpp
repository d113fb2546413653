#include "collector/sources/drm/fdinfo.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"

namespace wavemeter::activity {
namespace {

constexpr std::string_view kEnginePrefix = "drm-engine-";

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

// "70.59%". The driver does not pad the hundredths, so "70.5%" is 70.05.
double parse_load(std::string_view text) {
  text.remove_suffix(1);
  const size_t point = text.find('.');
  const uint32_t hundredths =
      point == std::string_view::npos ? 0 : parse_integer<uint32_t>(text.substr(point + 1)).value_or(0);
  return (parse_integer<uint32_t>(text.substr(0, point)).value_or(0) + hundredths / 100.0) / 100;
}

// A ring's number may follow the engine's name.
EngineUse& use_of(std::string_view engine, DrmClient& client) {
  return engine.starts_with("gfx") || engine.starts_with("compute") ? client.shaders : client.side;
}

// Of the names that a figure has had, the newest that is there counts.
void take_bytes(std::string_view key, std::string_view value, const std::array<std::string_view, 3>& newest_first,
                std::optional<uint64_t>& bytes) {
  if (key == newest_first[0] || (!bytes && std::ranges::count(newest_first, key) > 0)) bytes = parse_quantity(value);
}

}  // namespace

std::optional<DrmClient> parse_fdinfo(std::string_view text) {
  DrmClient client;
  bool amdgpu = false;
  std::optional<uint64_t> id;
  std::optional<uint64_t> pasid;
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view key = line.substr(0, colon);
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "drm-driver" || key == "vram mem") {  // before Linux 5.19, no other driver wrote the second
      amdgpu = value == "amdgpu" || key == "vram mem";
    } else if (key == "drm-pdev" || key == "pdev") {
      client.pci_address = value;
    } else if (key == "drm-client-id") {
      id = parse_integer<uint64_t>(value);
    } else if (key == "pasid") {
      pasid = parse_integer<uint64_t>(value);
    } else if (key.starts_with(kEnginePrefix) && value.ends_with(" ns")) {
      Duration& time = use_of(key.substr(kEnginePrefix.size()), client).time;
      time = saturating_sum(time, parse_quantity(value).value_or(0));
    } else if (value.ends_with('%')) {
      use_of(key, client).load += parse_load(value);
    }
    take_bytes(key, value, {"drm-resident-vram", "drm-memory-vram", "vram mem"}, client.memory.vram);
    take_bytes(key, value, {"drm-resident-gtt", "drm-memory-gtt", "gtt mem"}, client.memory.gtt);
  }
  if (!id) id = pasid;
  if (!amdgpu || !id || client.pci_address.empty()) return std::nullopt;
  client.id = *id;
  return client;
}

}  // namespace wavemeter::activity
