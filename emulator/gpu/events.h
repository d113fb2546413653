#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/gpu/blocks.h"

// What each event counts when a scenario does not say.
namespace emu {

struct EventId {
  BlockKind block;
  uint32_t id;
  auto operator<=>(const EventId&) const = default;
};

enum class Basis {
  kClock,       // every cycle
  kIdleCycles,  // every cycle with no work
  kBusyCycles,  // `factor` for each cycle with work, in the busiest cell
  kWaves,       // `factor` for each wave
};

struct NamedEvent {
  std::string_view name;
  BlockKind block;
  std::array<int, static_cast<size_t>(EventColumn::kCount)> ids;  // -1 where there is none
  Basis basis;
  double factor;

  std::optional<EventId> on(const Board& board) const;
};

std::span<const NamedEvent> named_events();
// Takes a name in any letter case, with TCC and GL2C as one.
const NamedEvent* event_named(std::string_view name);

// A count, in parts that spread over the units in different patterns.
using Tally = std::array<uint64_t, 4>;

// One event on one device: how fast it counts, and how its total spreads over the cells.
class EventModel {
 public:
  EventModel(uint32_t id, const Block& block, const Board& board);

  // The cells add up to `total` exactly, and none of them ever falls as it grows.
  uint64_t in_cell(const Tally& total, size_t cell) const;
  // Over the whole device, for work that launches that many waves a second.
  double rate(double waves_per_second) const;
  // Of a counter that follows the clock instead. Nothing gives it away but that it moves without work.
  double free_running_rate() const { return 0.37 * cycles_per_second_; }
  size_t cells() const { return weight_before_.size() - 1; }

  EventId event;
  std::string_view name;  // may be empty
  Basis basis = Basis::kWaves;

 private:
  double factor_;
  double cycles_per_second_;  // the total when the busiest cell counts once a cycle
  bool narrow_;
  std::vector<uint64_t> weight_before_;
};

}  // namespace emu
