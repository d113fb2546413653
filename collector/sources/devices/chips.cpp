#include "collector/sources/devices/chips.h"

#include <algorithm>
#include <array>

#include "base/files.h"

namespace wavemeter::devices {
namespace {

struct Chip {
  uint32_t first_id;
  uint32_t last_id;
  std::string_view target;
  std::string_view name;
  bool apu = false;
};

constexpr bool kApu = true;

// The first range that holds an id applies.
constexpr auto kChips = std::to_array<Chip>({
    {0x67C0, 0x67DF, "gfx803", "Radeon Polaris 10"},
    {0x67E0, 0x67FF, "gfx803", "Radeon Polaris 11"},
    {0x6860, 0x687F, "gfx900", "Radeon Vega 10"},
    {0x66A0, 0x66AF, "gfx906", "Radeon Vega 20"},
    {0x7388, 0x7390, "gfx908", "Instinct MI100"},
    {0x740F, 0x7410, "gfx90a", "Instinct MI210"},
    {0x7408, 0x740C, "gfx90a", "Instinct MI250 series"},
    {0x74A0, 0x74A0, "gfx942", "Instinct MI300A", kApu},
    {0x74A1, 0x74A1, "gfx942", "Instinct MI300X"},
    {0x74A5, 0x74A5, "gfx942", "Instinct MI325X"},
    {0x74A2, 0x74BF, "gfx942", "Instinct MI300 series"},
    {0x75A0, 0x75BF, "gfx950", "Instinct MI350 series"},
    {0x7310, 0x731F, "gfx1010", "Radeon Navi 10"},
    {0x7340, 0x734F, "gfx1012", "Radeon Navi 14"},
    {0x73A0, 0x73BF, "gfx1030", "Radeon Navi 21"},
    {0x73C0, 0x73DF, "gfx1031", "Radeon Navi 22"},
    {0x73E0, 0x73EF, "gfx1032", "Radeon Navi 23"},
    {0x73FF, 0x73FF, "gfx1032", "Radeon Navi 23"},
    {0x7420, 0x743F, "gfx1034", "Radeon Navi 24"},
    {0x7440, 0x745F, "gfx1100", "Radeon Navi 31"},
    {0x7460, 0x747F, "gfx1101", "Radeon Navi 32"},
    {0x7480, 0x749F, "gfx1102", "Radeon Navi 33"},
    {0x7550, 0x7551, "gfx1201", "Radeon Navi 48"},
    {0x7590, 0x7590, "gfx1200", "Radeon Navi 44"},
    {0x15DD, 0x15DD, "gfx902", "Radeon Graphics (Raven)", kApu},
    {0x15D8, 0x15D8, "gfx902", "Radeon Graphics (Picasso)", kApu},
    {0x1636, 0x1636, "gfx90c", "Radeon Graphics (Renoir)", kApu},
    {0x164C, 0x164C, "gfx90c", "Radeon Graphics (Lucienne)", kApu},
    {0x1638, 0x1638, "gfx90c", "Radeon Graphics (Cezanne)", kApu},
    {0x15E7, 0x15E7, "gfx90c", "Radeon Graphics (Barcelo)", kApu},
    {0x163F, 0x163F, "gfx1033", "Radeon Graphics (Van Gogh)", kApu},
    {0x1435, 0x1435, "gfx1033", "Radeon Graphics (Van Gogh)", kApu},
    {0x1681, 0x1681, "gfx1035", "Radeon Graphics (Rembrandt)", kApu},
    {0x164D, 0x164D, "gfx1035", "Radeon Graphics (Rembrandt)", kApu},
    {0x164E, 0x164E, "gfx1036", "Radeon Graphics (Raphael)", kApu},
    {0x13C0, 0x13C0, "gfx1036", "Radeon Graphics (Granite Ridge)", kApu},
    {0x15BF, 0x15BF, "gfx1103", "Radeon Graphics (Phoenix)", kApu},
    {0x15C8, 0x15C8, "gfx1103", "Radeon Graphics (Phoenix 2)", kApu},
    {0x1900, 0x1900, "gfx1103", "Radeon Graphics (Hawk Point)", kApu},
    {0x1901, 0x1901, "gfx1103", "Radeon Graphics (Hawk Point 2)", kApu},
    {0x150E, 0x150E, "gfx1150", "Radeon Graphics (Strix Point)", kApu},
    {0x1586, 0x1586, "gfx1151", "Radeon Graphics (Strix Halo)", kApu},
    {0x1114, 0x1114, "gfx1152", "Radeon Graphics (Krackan)", kApu},
});

constexpr auto kVirtualFunctions =
    std::to_array<uint32_t>({0x686C, 0x7410, 0x74B5, 0x74B6, 0x74B9, 0x74BD, 0x75B0, 0x75B3, 0x73AE, 0x7461});

const Chip* find_chip(uint32_t id) {
  const auto* chip =
      std::ranges::find_if(kChips, [id](const Chip& each) { return id >= each.first_id && id <= each.last_id; });
  return chip == kChips.end() ? nullptr : chip;
}

// Its lines read "687F,<tab>C3,<tab>AMD Radeon RX Vega".
std::string_view name_in_libdrm(uint32_t device_id, uint32_t revision) {
  static const std::string kIds = read_file("/usr/share/libdrm/amdgpu.ids").value_or("");
  const std::string start = fmt::format("\n{:04X},\t{:02X},\t", device_id, revision);
  const size_t found = kIds.find(start);
  if (found == std::string::npos) return {};
  const std::string_view rest = std::string_view(kIds).substr(found + start.size());
  return trim(rest.substr(0, rest.find('\n')));
}

}  // namespace

std::string_view target_of_chip(uint32_t device_id) {
  const Chip* chip = find_chip(device_id);
  return chip == nullptr ? "" : chip->target;
}

std::string model_of_chip(uint32_t device_id, std::optional<uint32_t> revision) {
  if (revision) {
    if (const std::string_view name = name_in_libdrm(device_id, *revision); !name.empty()) return std::string(name);
  }
  const Chip* chip = find_chip(device_id);
  return chip == nullptr ? fmt::format("AMD GPU {:#06x}", device_id) : fmt::format("AMD {}", chip->name);
}

bool is_apu_id(uint32_t device_id) {
  const Chip* chip = find_chip(device_id);
  return chip != nullptr && chip->apu;
}

bool is_virtual_function_id(uint32_t device_id) { return std::ranges::count(kVirtualFunctions, device_id) > 0; }

}  // namespace wavemeter::devices
