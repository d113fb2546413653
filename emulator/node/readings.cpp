#include "emulator/node/readings.h"

#include <algorithm>
#include <cmath>

#include "emulator/wire/connection.h"

namespace emu {
namespace {

constexpr double kJoulesPerUnit = 0x1p-16;
constexpr uint32_t kSocMhz = 1090;
// An APU's cores draw a part of its idle power, and more while they feed the GPU.
constexpr double kCpuShareOfIdle = 0.3;
constexpr double kFeedingCpuWatts = 10;

uint32_t rounded(double value) { return static_cast<uint32_t>(std::lround(value)); }

// Fills a gpu_metrics struct field by field, with C's alignment. What is skipped is all-ones, as in the driver.
class Table {
 public:
  Table(uint8_t format, uint8_t content) { put<uint16_t>({0}).put<uint8_t>({format, content}); }

  template <typename T>
  Table& put(std::initializer_list<uint64_t> values) {
    skip<T>(0);
    for (const uint64_t value : values) bytes_ += wire::bytes_of(static_cast<T>(value));
    return *this;
  }

  template <typename T>
  Table& skip(size_t count) {
    bytes_.resize((bytes_.size() + sizeof(T) - 1) / sizeof(T) * sizeof(T) + count * sizeof(T), '\xFF');
    return *this;
  }

  std::string finish() {
    skip<uint64_t>(0);
    return bytes_.replace(0, 2, wire::bytes_of(static_cast<uint16_t>(bytes_.size())));
  }

 private:
  std::string bytes_;
};

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
constexpr u64 kAbsent = ~u64{0};
// The hotspot's flag among Vega 20's own, and among those that all chips share.
constexpr u64 kVega20TooHot = u64{1} << 2;
constexpr u64 kTooHot = u64{1} << 36;

u64 energy_of(const Board& board, const Readings& readings) {
  if (board.chip.energy_bits == 0) return kAbsent;
  const auto units = static_cast<u64>(readings.joules / kJoulesPerUnit);
  return board.chip.energy_bits == 32 ? static_cast<u32>(units) : units;
}

void put_conditions(Table& table, const Readings& r) {
  table.put<u16>({r.edge_celsius, r.junction_celsius, r.memory_celsius});
  table.put<u16>({r.edge_celsius + 2, r.edge_celsius - 1, r.edge_celsius + 1});  // the regulators
  table.put<u16>({r.busy_percent, r.memory_busy_percent, 0, rounded(r.watts)});
}

void put_clocks_and_fan(Table& table, const Board& board, const Readings& r) {
  for (int average_then_current = 0; average_then_current < 2; ++average_then_current) {
    table.put<u16>({r.clock_mhz, kSocMhz, r.memory_mhz}).skip<u16>(4);  // no video clocks
  }
  table.put<u32>({r.too_hot ? kVega20TooHot : 0}).put<u16>({board.chip.radeon ? r.fan_rpm : kAbsent});
}

std::string revision_1_0(const Board& board, const Readings& r) {
  Table table(1, 0);
  put_conditions(table.put<u64>({static_cast<u64>(now())}), r);
  put_clocks_and_fan(table.put<u32>({energy_of(board, r)}), board, r);
  return table.put<u8>({r.pcie_lanes, board.chip.pcie_speed}).finish();
}

std::string revision_1_3(const Board& board, const Readings& r) {
  Table table(1, 3);
  put_conditions(table, r);
  put_clocks_and_fan(table.put<u64>({energy_of(board, r), static_cast<u64>(now())}), board, r);
  table.put<u16>({r.pcie_lanes, board.chip.pcie_speed}).skip<u16>(1).skip<u32>(2);  // padding, accumulated activity
  for (u32 stack = 0; stack < 4; ++stack)
    table.put<u16>({board.chip.reports_hbm_stacks ? r.memory_celsius - stack : kAbsent});
  table.skip<u64>(1).put<u16>({kAbsent, r.millivolts, kAbsent});  // firmware's time; SoC, core and memory voltage
  return table.put<u64>({r.too_hot ? kTooHot : 0}).finish();
}

void put_mi300_conditions(Table& table, const Readings& r) {
  table.put<u16>({r.junction_celsius, r.memory_celsius, r.edge_celsius, rounded(r.watts)});
  table.put<u16>({r.busy_percent, r.memory_busy_percent});
}

void put_mi300_links(Table& table, const Board& board, const Readings& r) {
  table.put<u16>({r.pcie_lanes, board.chip.pcie_speed, 16, 32});  // then XGMI's width and speed
  table.skip<u32>(2).skip<u64>(1);                                // accumulated activity and traffic
  table.put<u64>({18 + 40 * u64{r.busy_percent}});                // Mb/s on PCIe
  table.put<u64>({0, 0, 0}).put<u32>({0, 0});                     // PCIe's errors
  for (int link = 0; link < 8; ++link) table.put<u64>({0, 0});    // XGMI traffic
}

void put_mi300_clocks(Table& table, const Readings& r) {
  table.put<u64>({static_cast<u64>(now()) / 10});
  for (int xcc = 0; xcc < 8; ++xcc) table.put<u16>({r.clock_mhz});
  table.put<u16>({kSocMhz, kSocMhz, kSocMhz, kSocMhz}).skip<u16>(8).put<u16>({r.memory_mhz});  // no video clocks
}

std::string revision_1_5(const Board& board, const Readings& r) {
  Table table(1, 5);
  put_mi300_conditions(table, r);
  table.put<u16>({0, 0, 0, 0}).skip<u16>(32);                                       // video and JPEG engines
  table.put<u64>({energy_of(board, r), static_cast<u64>(now())}).put<u32>({0, 0});  // no throttling, no locked clock
  put_mi300_links(table, board, r);
  put_mi300_clocks(table, r);
  return table.finish();
}

void put_partition(Table& table, const Device* device) {
  const u32 xccs = device == nullptr ? 0 : device->xccs;
  table.skip<u64>(0);
  for (u32 xcc = 0; xcc < xccs; ++xcc) {
    const Engine::Totals last = device->engine.totals();
    table.put<u32>({rounded(100 * (last.busy_seconds - device->engine.totals_at(last.time - kSecond).busy_seconds))});
  }
  table.skip<u32>(8 - xccs).skip<u16>(32 + 4).skip<u64>(8 + 8);  // JPEG and video engines, two accumulators
}

std::string revision_1_7(const Card& card, const Readings& r) {
  // HBM3 moves four bits on each pin in a cycle.
  const u64 gigabytes_per_second = rounded(card.board.memory_mhz * 1e-3 * card.board.memory_bits * 4 / 8);
  Table table(1, 7);
  put_mi300_conditions(table, r);
  table.put<u64>({gigabytes_per_second, energy_of(card.board, r), static_cast<u64>(now())});
  // The firmware's cycles, those throttled for each of five causes, and locked clocks.
  const auto cycles = [](Nanos time) { return static_cast<u64>(time / kMillisecond); };
  table.put<u32>({cycles(now() - card.born), 0, 0, cycles(card.time_throttled()), 0, 0, 0});
  put_mi300_links(table, card.board, r);
  // An XGMI link to each of seven peers.
  table.put<u16>({kAbsent, 1, card.has(Ailment::kXgmiDown) ? 0U : 1U, 1, 1, 1, 1, 1}).skip<u16>(1);
  put_mi300_clocks(table, r);
  table.put<u16>({card.devices.size()});
  for (size_t at = 0; at < 8; ++at) put_partition(table, at < card.devices.size() ? card.devices[at].get() : nullptr);
  return table.put<u32>({0}).finish();  // the PCIe peer's recoveries
}

u64 milliwatts(double watts) { return rounded(1000 * watts); }

// Phoenix fills only the average clocks, and its "GFX" rail feeds the cores too.
std::string revision_2_1(const Readings& r) {
  Table table(2, 1);
  table.put<u16>({r.edge_celsius * u64{100}, r.edge_celsius * u64{100}}).skip<u16>(8 + 2);  // cores and L3
  table.put<u16>({r.busy_percent * u64{100}, 0}).put<u64>({static_cast<u64>(now())});
  table.put<u16>({milliwatts(r.watts), kAbsent, kAbsent, milliwatts(r.gfx_watts + r.cpu_watts)}).skip<u16>(8);
  table.put<u16>({r.clock_mhz, kSocMhz, r.memory_mhz, r.memory_mhz, 0, 0}).skip<u16>(6 + 8 + 2);
  return table.put<u32>({0}).skip<u16>(4).finish();  // no throttling, no fan
}

std::string revision_3_0(const Readings& r) {
  Table table(3, 0);
  table.put<u16>({r.edge_celsius * u64{100}, r.edge_celsius * u64{100}}).skip<u16>(16 + 1);  // cores and skin
  table.put<u16>({r.busy_percent, 0}).skip<u16>(8 + 16 + 4).put<u64>({static_cast<u64>(now())});
  table.put<u32>({milliwatts(r.watts)}).put<u16>({0});  // then the NPU
  table.put<u32>({milliwatts(r.watts), milliwatts(r.gfx_watts), 0, milliwatts(r.cpu_watts)}).skip<u16>(16 + 3);
  table.put<u16>({r.clock_mhz, kSocMhz, 0, 0, 2 * u64{r.memory_mhz}, 0, r.memory_mhz, 0}).skip<u16>(16 + 2);
  return table.put<u32>({0, 0, 0, 0, 0, 0, 0}).skip<u32>(1).finish();  // no throttling
}

}  // namespace

Readings take_readings(Card& card) {
  const Board& board = card.board;
  const Card::Load second = card.mean_over(kSecond);
  const double heat = std::clamp(second.watts / board.cap_watts, 0.0, 1.0);
  const double noise = card.power_noise * std::normal_distribution()(card.random);
  const double watts = board.chip.mi300_or_later ? card.mean_over(kMillisecond).watts : second.watts;
  const bool too_hot = card.has(Ailment::kThrottle);
  const Engine& engine = card.devices.front()->engine;
  const double feeding = board.apu ? kFeedingCpuWatts * second.busy : 0;
  return {.watts = std::max(watts + feeding + noise, 1.0),
          .gfx_watts = std::max(watts - card.idle_watts, 0.0),
          .cpu_watts = kCpuShareOfIdle * card.idle_watts + feeding,
          .joules = card.joules() - card.joules_at_reset,
          .busy_percent = card.firmware_busy_percent.value_or(rounded(100 * second.busy)),
          .memory_busy_percent = rounded(45 * second.busy),
          .edge_celsius = rounded(33 + 40 * heat),
          .junction_celsius = too_hot ? 108 : rounded(36 + 58 * heat),
          .memory_celsius = rounded(40 + 36 * heat),
          .clock_mhz = rounded(board.clock_mhz * engine.clock_ratio() * engine.speed()),
          .memory_mhz = board.memory_mhz,
          .millivolts = rounded(750 + 250 * second.busy),
          .fan_rpm = rounded(700 + 1800 * heat),
          .pcie_lanes = card.pcie_lanes(),
          .too_hot = too_hot};
}

std::string gpu_metrics(const Card& card, const Readings& readings) {
  switch (card.metrics) {
    case MetricsRevision::k1_0:
      return revision_1_0(card.board, readings);
    case MetricsRevision::k1_3:
      return revision_1_3(card.board, readings);
    case MetricsRevision::k1_5:
      return revision_1_5(card.board, readings);
    case MetricsRevision::k2_1:
      return revision_2_1(readings);
    case MetricsRevision::k3_0:
      return revision_3_0(readings);
    default:
      return revision_1_7(card, readings);
  }
}

}  // namespace emu
