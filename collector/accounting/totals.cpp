#include "collector/accounting/totals.h"

#include <algorithm>
#include <utility>

namespace wavemeter::accounting {

void Totals::enter(const DeviceBook& book) {
  if (std::exchange(last_window, book.window) == book.window) return;
  usage.present = false;
  usage.vram_bytes.reset();
  usage.gtt_bytes.reset();
}

void Totals::add_use(const ProcessUse& use) {
  usage.present = true;
  if (use.packets_known) add_to(usage.packets, use.packets);
  if (use.packets_known) add_to(usage.waiting, Duration::zero());
  if (use.jobs_known) add_to(usage.jobs, use.jobs);
  add_to(usage.vram_bytes, use.vram_bytes);
  add_to(usage.gtt_bytes, use.gtt_bytes);
}

void Totals::add_active(Duration time, Method method) {
  if (time <= Duration::zero()) return;
  usage.active.at(static_cast<size_t>(method)) += time;
  usage.last_method = method;
}

void Totals::add_waiting(Duration time) {
  if (time > Duration::zero()) add_to(usage.waiting, time);
}

void Totals::add_uncertain(const EventColumns& columns, std::span<const uint64_t> counts) {
  for (size_t column = 0; column < counts.size(); ++column) {
    const std::string& event = columns.layout(columns.columns()[column].slot)->event;
    // They mostly stay in the order in which they came.
    if (column < usage.uncertain.size() && usage.uncertain[column].first == event) {
      usage.uncertain[column].second += counts[column];
    } else {
      add_count(usage.uncertain, event, counts[column]);
    }
  }
}

void Totals::add_energy(Energy energy, double watts, TimePoint step_end) {
  add_to(usage.energy, energy);
  if (std::exchange(last_step, step_end) != step_end) usage.active_watts = 0;
  usage.active_watts += watts;
}

void Totals::add(const Usage& other, pm4::DimensionSet kept) {
  cells.add(other.events, kept);
  std::ranges::transform(usage.active, other.active, usage.active.begin(), std::plus{});
  if (other.last_method) usage.last_method = other.last_method;
  for (const auto& [event, count] : other.uncertain) add_count(usage.uncertain, event, count);
  add_to(usage.waiting, other.waiting);
  add_to(usage.packets, other.packets);
  add_to(usage.jobs, other.jobs);
  add_to(usage.allocated, other.allocated);
  add_to(usage.energy, other.energy);
}

Usage Totals::now(DeviceId device, const DeviceBook& book) const {
  Usage shown = usage;
  shown.device = device;
  shown.events = cells.list();
  if (last_window != book.window) {
    shown.present = false;
    shown.vram_bytes.reset();
    shown.gtt_bytes.reset();
  }
  if (last_step != book.energy_split_until) shown.active_watts = 0;
  return shown;
}

}  // namespace wavemeter::accounting
