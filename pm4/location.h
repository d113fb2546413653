#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace wavemeter::pm4 {

// `se` counts within its XCC, `sa` within its SE, `wgp` within its SA, and `cu` within its WGP (on GFX9, its SE).
// `channel` is a cache's instance.
enum class Dimension : uint8_t { kXcc, kSe, kSa, kWgp, kCu, kChannel };

inline constexpr std::array kDimensions = {Dimension::kXcc, Dimension::kSe, Dimension::kSa,
                                           Dimension::kWgp, Dimension::kCu, Dimension::kChannel};

constexpr std::string_view name_of(Dimension dimension) {
  constexpr std::array<std::string_view, kDimensions.size()> kNames = {"xcc", "se", "sa", "wgp", "cu", "channel"};
  return kNames.at(static_cast<size_t>(dimension));
}

class DimensionSet {
 public:
  constexpr DimensionSet() = default;
  constexpr DimensionSet(std::initializer_list<Dimension> dimensions) {
    for (const Dimension dimension : dimensions) insert(dimension);
  }
  constexpr void insert(Dimension dimension) { bits_ |= bit(dimension); }
  constexpr bool contains(Dimension dimension) const { return (bits_ & bit(dimension)) != 0; }
  bool operator==(const DimensionSet&) const = default;

 private:
  static constexpr unsigned bit(Dimension dimension) { return 1U << static_cast<unsigned>(dimension); }
  unsigned bits_ = 0;
};

// Where on the chip a counter sits. It has only the dimensions that its block has.
struct Location {
  static constexpr int16_t kAbsent = -1;
  std::array<int16_t, kDimensions.size()> indices = {kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent};

  constexpr int16_t& operator[](Dimension dimension) { return indices.at(static_cast<size_t>(dimension)); }
  constexpr int16_t operator[](Dimension dimension) const { return indices.at(static_cast<size_t>(dimension)); }
  constexpr bool has(Dimension dimension) const { return (*this)[dimension] != kAbsent; }
  auto operator<=>(const Location&) const = default;
};

}  // namespace wavemeter::pm4
