#include <sys/ioctl.h>

#include "emulator/node/driver.h"

namespace emu {
namespace {

enum Operation : uint32_t { kCounters = 0, kVersion = 2 };

struct Abi {
  uint32_t number;
  size_t payload;  // its first dword
};
constexpr Abi kDkms{0x86, 2};
constexpr Abi kMainline{0x28, 1};

// Decides whether SQ sees the waves of the queues that exist.
void set_perfcount(Node& node, Device& device, bool enabled) {
  if (device.board().gfx12()) return;
  device.engine.advance(now());
  for (const auto& [id, process] : node.processes) {
    for (auto& [queue_id, queue] : process->queues) {
      if (queue.device.get() == &device) queue.work->perfcount_enabled = enabled;
    }
  }
}

int control_counters(Call& call, uint32_t gpu_id, bool lock, bool enable) {
  if (!call.ioctl.may_profile) return EPERM;
  const auto device = call.node.device_with(&Device::gpu_id, gpu_id);
  if (!device) return EINVAL;
  std::optional<uint64_t>& holder = device->card.profiler;
  if (lock && holder) return holder == call.process.id ? EALREADY : EBUSY;
  if (!lock && holder != call.process.id) return EINVAL;
  holder = lock ? std::optional(call.process.id) : std::nullopt;
  set_perfcount(call.node, *device, enable);
  return 0;
}

}  // namespace

int profiler_ioctl(Call& call) {
  const ProfilerAbi offered = call.node.scenario.profiler_ioctl;
  const Abi abi = offered == ProfilerAbi::kDkms ? kDkms : kMainline;
  if (offered == ProfilerAbi::kNone || _IOC_NR(call.ioctl.command) != abi.number) return ENOTTY;
  return call.with<std::array<uint32_t, 10>>([&](auto& dwords) {
    uint32_t* payload = &dwords[abi.payload];
    if (dwords[0] == kCounters) return control_counters(call, payload[0], payload[1] != 0, payload[2] != 0);
    if (dwords[0] != kVersion) return EINVAL;
    payload[0] = 1;
    return 0;
  });
}

void release_profiler_locks(Node& node, const Process& process) {
  for (Card& card : node.cards) {
    if (card.profiler != process.id) continue;
    card.profiler.reset();
    for (const auto& device : card.devices) set_perfcount(node, *device, false);
  }
}

}  // namespace emu
