#include <fmt/core.h>
#include <sys/ioctl.h>

#include "emulator/node/clocks.h"
#include "emulator/node/driver.h"

namespace emu {
namespace {

enum Operation : uint32_t { kCounters = 0, kVersion = 2 };

struct Driver {
  uint32_t number;
  size_t payload;  // its first dword
  uint32_t version;
};
// By ProfilerAbi.
constexpr Driver kDrivers[] = {{0x28, 1, 2}, {0x28, 1, 1}, {0x86, 2, 1}, {0x28, 2, 1}};

// Decides whether SQ sees the waves of the queues that exist.
void set_perfcount(Node& node, const Device& device, bool enabled) {
  if (device.board().generation().counts_every_queue) return;
  for (const auto& [id, process] : node.processes) {
    for (auto& [queue_id, queue] : process->queues) {
      if (queue.device.get() == &device) queue.work->perfcount_enabled = enabled;
    }
  }
}

// A real one would never return, and no queue could be created on that GPU until a reboot.
int deadlock(Call& call, const Card& card) {
  call.node.report_violation(
      fmt::format("{} (pid {}) on {} {}: the profiler ioctl's PMC operation deadlocks this driver", call.process.comm,
                  call.process.pid, card.board.name, card.address()));
  return EDEADLK;
}

int control_counters(Call& call, const Driver& driver, Device& device, bool lock, bool enable) {
  Card& card = device.card;
  const uint64_t caller = call.process.id;
  if (driver.version >= 2 && !lock) {
    if (enable) card.perfmon_clock_holders.insert(caller);
    if (enable || (card.profiler != caller && card.perfmon_clock_holders.erase(caller) > 0)) return 0;
  }
  if (!call.ioctl.may_profile) return EPERM;
  if (lock && card.profiler) return card.profiler == caller ? EALREADY : EBUSY;
  if (!lock && card.profiler != caller) return EINVAL;
  if (call.node.scenario.profiler_ioctl == ProfilerAbi::kMainline) return deadlock(call, card);
  card.profiler = lock ? std::optional(caller) : std::nullopt;
  ++(lock ? card.profiler_locks.taken : card.profiler_locks.released);
  set_perfcount(call.node, device, enable);
  return 0;
}

}  // namespace

int profiler_ioctl(Call& call) {
  const ProfilerAbi offered = call.node.scenario.profiler_ioctl;
  if (offered == ProfilerAbi::kNone) return ENOTTY;
  const Driver& driver = kDrivers[static_cast<size_t>(offered)];
  if (_IOC_NR(call.ioctl.command) != driver.number) return ENOTTY;
  return call.with<std::array<uint32_t, 10>>([&](auto& dwords) {
    uint32_t* payload = &dwords[driver.payload];
    if (dwords[0] == kVersion) {
      payload[0] = driver.version;
      return 0;
    }
    const auto device = call.node.device_with(&Device::gpu_id, payload[0]);
    if (dwords[0] != kCounters || !device) return EINVAL;
    device->card.catch_up();
    const int result = control_counters(call, driver, *device, payload[1] != 0, payload[2] != 0);
    govern_clocks(call.node, device->card);
    return result;
  });
}

void release_profiler_locks(Node& node, const Process& process) {
  for (Card& card : node.cards) {
    if (card.perfmon_clock_holders.erase(process.id) == 0 && card.profiler != process.id) continue;
    card.catch_up();
    if (card.profiler == process.id) {
      card.profiler.reset();
      ++card.profiler_locks.abandoned;
      for (const auto& device : card.devices) set_perfcount(node, *device, false);
    }
    govern_clocks(node, card);
  }
}

}  // namespace emu
