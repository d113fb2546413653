#include "emulator/node/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/node/sysfs.h"
#include "emulator/node/tenants.h"

namespace emu {
namespace {

constexpr std::pair<std::string_view, Fault> kDeviceFaults[] = {
    {"hang", Fault::kHang},
    {"queue-error", Fault::kQueueError},
    {"memory", Fault::kMemory},
    {"render-eperm", Fault::kRenderEperm},
    {"render-eacces", Fault::kRenderEacces},
    {"profiler", Fault::kProfiler},
};

constexpr std::pair<std::string_view, Ailment> kAilments[] = {
    {"ecc", Ailment::kEcc},       {"bad-pages", Ailment::kBadPages}, {"pcie", Ailment::kNarrowPcie},
    {"xgmi", Ailment::kXgmiDown}, {"throttle", Ailment::kThrottle},  {"slow", Ailment::kSlow},
};

void lose_state(Card& card) {
  card.joules_at_reset = card.joules();
  for (const auto& device : card.devices) {
    device->counters.lose_state();
    device->foreign_counters = false;
  }
}

void take_away(Node& node, Card& card) {
  lose_state(card);
  card.profiler.reset();
  card.perfmon_clock_holders.clear();
  card.power_state_owner.reset();
  for (const auto& [id, process] : node.processes) {
    for (auto& [queue_id, queue] : process->queues) {
      if (&queue.device->card != &card) continue;
      queue.stopped = true;
      queue.device->engine.cancel(*queue.work);
    }
  }
  for (Tenant& tenant : node.tenants) {
    if (tenant.device && &tenant.device->card == &card) dismiss(node, tenant);
  }
  withdraw_card(node, card);
}

void set_present(Node& node, Card& card, bool present) {
  if (std::exchange(card.present, present) == present) return;
  if (present) {
    publish_card(node, card);
    publish_topology(node);
  } else {
    publish_topology(node);
    take_away(node, card);
  }
}

void set_device_fault(Device& device, Fault fault, bool active) {
  if (active) {
    device.faults.insert(fault);
  } else {
    device.faults.erase(fault);
  }
  if (fault != Fault::kProfiler || std::exchange(device.foreign_counters, active) == active) return;
  device.engine.advance(now());
  if (active) {
    device.counters.take_over();
  } else {
    device.counters.stop();
  }
}

}  // namespace

void reset(Node& node, Card& card) {
  lose_state(card);
  ++card.resets;
  for (const auto& [id, process] : node.processes) {
    for (const auto& [gpu_id, binding] : process->bindings) {
      if (&binding.device->card != &card || process->tenant != nullptr) continue;
      process->notices.send(wire::message(0, wire::Notice{gpu_id}));
    }
  }
}

void set_fault(Node& node, std::string_view name, Device& device, bool active) {
  Card& card = device.card;
  const auto* known = std::ranges::find(kDeviceFaults, name, [](const auto& entry) { return entry.first; });
  if (known != std::end(kDeviceFaults)) return set_device_fault(device, known->second, active);
  const auto* ailment = std::ranges::find(kAilments, name, [](const auto& entry) { return entry.first; });
  if (ailment != std::end(kAilments)) {
    card.set_ailment(ailment->second, active);
    return publish_ailments(node, card);
  }
  if (name == "vanish") return set_present(node, card, !active);
  if (name == "reset") {
    if (active) reset(node, card);
  } else if (name == "sysfs-block") {
    card.sensors_block = active;
  } else if (name == "profiler-lock") {
    if (active && !card.profiler) card.profiler = kOutsider;
    if (!active && card.profiler == kOutsider) card.profiler.reset();
  } else {
    throw std::runtime_error(fmt::format(
        "unknown fault '{}'; there are hang, queue-error, memory, reset, vanish, render-eperm, render-eacces, "
        "sysfs-block, profiler, profiler-lock, ecc, bad-pages, pcie, xgmi, throttle and slow",
        name));
  }
}

void repartition(Node& node, Card& card, bool each_xcc, bool force) {
  if (card.board.xccs == 1) throw std::runtime_error(fmt::format("{} has no partitions", card.board.name));
  if (!card.present) throw std::runtime_error("that board is absent");
  for (const auto& [id, process] : node.processes) {
    if (!process->opened_kfd || force) continue;
    throw std::runtime_error(
        fmt::format("Device or resource busy: {} (pid {}) holds /dev/kfd", process->comm, process->pid));
  }
  if (card.partitioned() == each_xcc) return;
  const double joules_at_reset = card.joules_at_reset;
  take_away(node, card);
  card.joules_at_reset = joules_at_reset;
  card.partition(each_xcc);
  publish_card(node, card);
  publish_topology(node);
}

}  // namespace emu
