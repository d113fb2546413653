#include "collector/sources/rings/packet.h"

#include <algorithm>
#include <bit>

namespace wavemeter::activity {
namespace {

constexpr uint64_t kLargestGroup = 1024;
constexpr uint16_t kValueBarrierFormat = 2;
constexpr uint64_t kSignalValueOffset = 8;

struct DependentBarrier {
  uint64_t header;
  std::array<uint64_t, 5> signals;
  std::array<uint64_t, 2> tail;
};

struct ValueBarrier {
  uint64_t header;
  uint64_t signal;
  int64_t value;
  int64_t mask;
  uint32_t condition;
  std::array<uint32_t, 7> tail;
};

std::optional<int64_t> value_of(TenantMemory& memory, uint64_t signal) {
  return signal == 0 ? std::nullopt : memory.get<int64_t>(signal + kSignalValueOffset);
}

bool is_shut(const ValueBarrier& barrier, TenantMemory& memory) {
  const auto value = value_of(memory, barrier.signal);
  if (!value) return false;
  const int64_t masked = *value & barrier.mask;
  // By condition: equal, unequal, less, at least.
  const std::array opens = {masked == barrier.value, masked != barrier.value, masked < barrier.value,
                            masked >= barrier.value};
  return barrier.condition < opens.size() && !opens.at(barrier.condition);
}

}  // namespace

bool Packet::is_dispatch() const {
  const uint64_t items = uint64_t{group[0]} * group[1] * group[2];
  return (type == kDispatch || type == kInvalid) && items > 0 && items <= kLargestGroup;
}

double Packet::waves(bool wave32) const {
  const int shift = wave32 ? 5 : 6;
  const auto waves_of = [shift](uint32_t items) { return static_cast<double>((items + (1U << shift) - 1) >> shift); };
  const auto row = [&](uint32_t depth) {
    const uint32_t whole_groups = grid[0] / group[0];
    return whole_groups * waves_of(group[0] * depth) + waves_of(grid[0] % group[0] * depth);
  };
  if (grid[1] == 1 && grid[2] == 1) return row(1);
  // Along each axis there are whole workgroups, and then at most one that is cut short.
  const auto kinds = [&](size_t axis) {
    using Kind = std::pair<uint32_t, uint32_t>;  // how many, and of what size
    return std::array{Kind{grid.at(axis) / group.at(axis), group.at(axis)}, Kind{1, grid.at(axis) % group.at(axis)}};
  };
  double sum = 0;
  for (const auto& [rows, height] : kinds(1)) {
    for (const auto& [layers, depth] : kinds(2)) sum += row(height * depth) * rows * layers;
  }
  return sum;
}

bool Packet::is_held(TenantMemory& memory) const {
  if (type == kVendor) return setup == kValueBarrierFormat && is_shut(std::bit_cast<ValueBarrier>(*this), memory);
  if (type != kBarrierAnd && type != kBarrierOr) return false;
  int met = 0;
  int unmet = 0;
  for (const uint64_t signal : std::bit_cast<DependentBarrier>(*this).signals) {
    if (const auto value = value_of(memory, signal)) ++(*value == 0 ? met : unmet);
  }
  return type == kBarrierAnd ? unmet > 0 : met == 0;
}

bool would_poll(TenantMemory& memory, uint64_t arguments) {
  const auto words = memory.get<std::array<uint64_t, 5>>(arguments);
  if (!words) return false;
  const auto [narrow_at, wide_at, value, comparison, mask] = *words;
  const uint64_t bits = narrow_at != 0 ? UINT32_MAX : UINT64_MAX;
  const std::optional<uint64_t> word =
      narrow_at != 0 ? std::optional<uint64_t>(memory.get<uint32_t>(narrow_at)) : memory.get<uint64_t>(wide_at);
  if (!word) return false;
  // By comparison: at least, equal, and, nor.
  const std::array ends = {(*word & mask) >= (value & bits), (*word & mask) == (value & bits),
                           (*word & mask & value) != 0, (~(*word | value) & mask & bits) != 0};
  return comparison < ends.size() && !ends.at(comparison);
}

}  // namespace wavemeter::activity
