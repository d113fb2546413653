#include "emulator/node/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace emu {
namespace {

constexpr uint32_t kRenderMinors = 64;
constexpr std::string_view kPartitionedSuffix = "-cpx";
constexpr double kRadeonPowerNoise = 3;

Slotted board_named(std::string_view name) {
  std::string known;
  for (const Board& board : boards()) {
    const std::string partitioned = fmt::format("{}{}", board.name, kPartitionedSuffix);
    if (name == board.name) return {&board, false};
    if (board.xccs > 1 && name == partitioned) return {&board, true};
    known += fmt::format(" {}{}", board.name, board.xccs > 1 ? " " + partitioned : "");
  }
  throw std::runtime_error(fmt::format("--gpus: unknown board '{}'; there are{}", name, known));
}

uint32_t count_in(std::string_view text) {
  uint32_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count == 0 || count > kRenderMinors) {
    throw std::runtime_error(fmt::format("--gpus: '{}' is no count from 1 to {}", text, kRenderMinors));
  }
  return count;
}

double speed_of(const Card& card) {
  return (card.has(Ailment::kSlow) ? 0.6 : 1) * (card.has(Ailment::kThrottle) ? 0.8 : 1);
}

}  // namespace

std::vector<Slotted> parse_boards(std::string_view list) {
  std::vector<Slotted> slots;
  uint32_t minors = 0;
  for (size_t at = 0; at <= list.size();) {
    const std::string_view item = list.substr(at, list.find(',', at) - at);
    at += item.size() + 1;
    const size_t colon = item.find(':');
    const Slotted slotted = board_named(item.substr(0, colon));
    for (uint32_t left = colon == std::string_view::npos ? 1 : count_in(item.substr(colon + 1)); left > 0; --left) {
      if (minors >= kRenderMinors)
        throw std::runtime_error("--gpus: a node has 64 render nodes, and an MI300X takes 8");
      minors += slotted.board->xccs;
      slots.push_back(slotted);
    }
  }
  return slots;
}

// The real id is a hash. This one is as little use for guessing, and also changes with the partition mode.
Device::Device(Card& owner, std::optional<uint32_t> partition_index)
    : card(owner),
      partition(partition_index),
      xccs(partition ? 1 : card.board.xccs),
      gpu_id(1000 + (card.index * 9 + (partition ? *partition + 1 : 0) + 1) * 40503 % 64007),
      render_minor(card.first_minor + partition.value_or(0)),
      engine(now()),
      counters(card.board, xccs, engine) {}

const Board& Device::board() const { return card.board; }

uint64_t Device::vram_bytes() const {
  return card.board.apu ? kGttBytes : (card.board.vram_mib << 20) / card.board.xccs * xccs;
}

Profile Device::usual_profile() const {
  constexpr double kShareOfRange = 0.6;
  return {.watts = kShareOfRange * (card.board.cap_watts - card.board.idle_watts) * xccs / card.board.xccs};
}

// card0 is the management controller's display, as on most servers.
uint32_t Device::card_minor() const { return render_minor - wire::kFirstRenderMinor + 1; }

Card::Card(const Board& model, uint32_t slot, uint32_t render_minor, const Scenario& scenario)
    : board(model),
      index(slot),
      first_minor(render_minor),
      metrics(model.metrics == MetricsRevision::k1_5 && scenario.newer_mi300_metrics ? MetricsRevision::k1_7
                                                                                     : model.metrics),
      idle_watts(scenario.idle_watts.value_or(model.idle_watts)),
      power_noise(scenario.power_noise.value_or(model.chip.radeon ? kRadeonPowerNoise : 0)),
      cp_firmware(scenario.cp_firmware.value_or(model.chip.cp_firmware)),
      firmware_busy_percent(scenario.firmware_busy_percent),
      suspend_delay(scenario.suspend_delay),
      random(slot) {}

// The driver leaves out the partitions for which no minor is left.
uint32_t Card::minors() const { return std::min(board.xccs, wire::kFirstRenderMinor + kRenderMinors - first_minor); }

void Card::partition(bool each_xcc) {
  joules_of_old_partitions = active_joules();
  devices.clear();
  if (!each_xcc) devices.push_back(std::make_shared<Device>(*this, std::nullopt));
  for (uint32_t at = 0; each_xcc && at < minors(); ++at) devices.push_back(std::make_shared<Device>(*this, at));
  for (const auto& device : devices) device->engine.set_speed(speed_of(*this));
}

void Card::set_ailment(Ailment ailment, bool active) {
  catch_up();
  if (active) {
    ailments.try_emplace(ailment, now());
  } else {
    if (ailment == Ailment::kThrottle) throttled_earlier = time_throttled();
    ailments.erase(ailment);
  }
  for (const auto& device : devices) device->engine.set_speed(speed_of(*this));
}

Nanos Card::time_throttled() const {
  return throttled_earlier + (has(Ailment::kThrottle) ? now() - ailments.at(Ailment::kThrottle) : 0);
}

std::string Card::address() const { return fmt::format("0000:{:02x}:00.0", bus()); }

void Card::catch_up() {
  for (const auto& device : devices) device->engine.advance(now());
}

double Card::active_joules() {
  catch_up();
  double sum = joules_of_old_partitions;
  for (const auto& device : devices) sum += device->engine.totals().joules;
  return sum;
}

double Card::joules() { return active_joules() + idle_watts * seconds(now() - born); }

Card::Load Card::mean_over(Nanos span) {
  const Nanos time = now();
  Load load{.watts = idle_watts};
  for (const auto& device : devices) {
    device->engine.advance(time);
    const Engine::Totals after = device->engine.totals();
    const Engine::Totals before = device->engine.totals_at(time - span);
    load.watts += (after.joules - before.joules) / seconds(span);
    load.busy += (after.busy_seconds - before.busy_seconds) / seconds(span) * device->xccs / board.xccs;
  }
  return load;
}

bool Card::has_faulty_firmware() const { return cp_firmware < board.chip.first_sound_cp_firmware; }

bool Card::suspended() const { return suspend_delay && bindings == 0 && now() - touched > *suspend_delay; }

void Card::touch() {
  if (suspended()) ++wakeups;
  touched = now();
}

}  // namespace emu
