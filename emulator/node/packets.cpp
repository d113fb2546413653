#include "emulator/node/packets.h"

#include <algorithm>

#include "emulator/gpu/interpreter.h"
#include "emulator/gpu/violation.h"
#include "emulator/node/clocks.h"
#include "emulator/node/faults.h"

namespace emu {
namespace {

constexpr Nanos kShortBuffer = 38 * kMicrosecond;  // as measured for START
constexpr Nanos kShortestKernel = 100 * kMicrosecond;
constexpr Nanos kSpin = 5 * kMillisecond;
constexpr Nanos kLongestKernel = 86'400 * kSecond;
constexpr uint64_t kKernelDescriptorBytes = 64;

wire::Message stop(Queue& queue, wire::Outcome outcome) {
  queue.stopped = true;
  return {.code = outcome};
}

// Runs `action` on a queue that still works, as the referee.
wire::Message on_queue(Node& node, Process& process, uint32_t id, const std::function<wire::Message(Queue&)>& action) {
  const auto found = process.queues.find(id);
  if (found == process.queues.end() || found->second.stopped) return {.code = wire::kStopped};
  Queue& queue = found->second;
  try {
    return action(queue);
  } catch (const Violation& violation) {
    const Device& device = *queue.device;
    node.report_violation(
        fmt::format("{} (pid {}) on {} {}{}: {}", process.comm, process.pid, device.board().name, device.card.address(),
                    device.partition ? fmt::format(" partition {}", *device.partition) : "", violation.what()));
    return stop(queue,
                dynamic_cast<const MemoryViolation*>(&violation) != nullptr ? wire::kMemoryFault : wire::kQueueError);
  }
}

void start_clock_if_all_count(Node& node) {
  if (node.time_zero || node.scenario.clock != ClockStart::kCounting) return;
  const auto waited_for = [](const auto& device) {
    return device->card.present && device->counters.submissions.starts == 0;
  };
  if (std::ranges::none_of(node.devices(), waited_for)) node.start_clock();
}

// Returns when the buffer ends. A READ samples the counters as it begins, and then takes its time to copy them.
Nanos execute(Node& node, const Process& process, Device& device, std::span<const uint32_t> dwords,
              std::vector<wire::Store>& stores) {
  Counters& counters = device.counters;
  const bool slept = std::exchange(device.sleeps_at_last_packet, device.engine.sleeps()) != device.engine.sleeps();
  if (slept && node.scenario.gfxoff_clears_selects) counters.lose_state();
  device.engine.wake();
  govern_clocks(node, device.card);
  if (device.has(Fault::kProfiler) && !std::exchange(device.foreign_counters, true)) counters.take_over();
  const Submissions before = counters.submissions;
  stores = run_pm4({device.board(), device.xccs, device.gpu_id, counters, process.memory}, dwords);
  if (counters.submissions.starts != before.starts) device.foreign_counters = false;
  start_clock_if_all_count(node);
  const bool reads = counters.submissions.reads != before.reads;
  return device.engine.totals().time + (reads ? node.scenario.read_time : kShortBuffer);
}

// The last workgroup along each axis may be cut short, and each workgroup fills its own waves.
uint64_t waves_of(const wire::Kernel& kernel, uint64_t wave_size, size_t axis = 0, uint64_t items = 1) {
  if (axis == kernel.grid.size()) return (items + wave_size - 1) / wave_size;
  const uint64_t rest = kernel.grid.at(axis) % kernel.group.at(axis);
  return kernel.grid.at(axis) / kernel.group.at(axis) *
             waves_of(kernel, wave_size, axis + 1, items * kernel.group.at(axis)) +
         (rest > 0 ? waves_of(kernel, wave_size, axis + 1, items * rest) : 0);
}

wire::Span launch(const Node& node, Process& process, const Queue& queue, const wire::Kernel& kernel) {
  Device& device = *queue.device;
  Work& work = *queue.work;
  if (kernel.goes_on) return device.engine.submit(queue.work, {.duration = kSpin, .polls = true});
  process.memory.check(device.gpu_id, kernel.code, kKernelDescriptorBytes, Access::kExecute, "the kernel");
  if (kernel.arguments != 0)
    process.memory.check(device.gpu_id, kernel.arguments, 1, Access::kRead, "the kernel's argument block");
  ++process.dispatches;
  ++work.dispatches;
  const uint64_t waves = waves_of(kernel, device.board().rdna() && kernel.asks_for_wave32 ? 32 : 64);
  if (const wire::Effort& effort = kernel.effort; effort.duration > 0) {
    ++work.kernels.at(effort.kernel).dispatches;
    const auto real_waves = static_cast<uint64_t>(static_cast<double>(waves) / effort.overstated);
    return device.engine.submit(queue.work, {effort.duration, real_waves, effort.kernel, effort.load});
  }
  const uint64_t timed_waves = std::min<uint64_t>(waves, kLongestKernel / node.scenario.wave_time);
  const Nanos duration = std::max(kShortestKernel, static_cast<Nanos>(timed_waves) * node.scenario.wave_time);
  process.waves += waves;
  process.busy += kernel.polls ? 0 : duration;
  Launches& launches = process.kernels[{kernel.name.begin(), std::ranges::find(kernel.name, '\0')}];
  ++launches.dispatches;
  launches.waves += waves;
  // In a tenant this is ROCr loading code, which does not go at the tenant's rates.
  return device.engine.submit(
      queue.work,
      {.duration = duration, .waves = waves, .load = process.tenant != nullptr ? 0.0 : 1.0, .polls = kernel.polls});
}

}  // namespace

wire::Message run_commands(Node& node, Process& process, std::string_view request) {
  const auto commands = wire::take<wire::Commands>(request);
  return on_queue(node, process, commands.queue_id, [&](Queue& queue) {
    Device& device = *queue.device;
    if (device.has(Fault::kHang)) return wire::Message{.code = wire::kPending};
    if (device.has(Fault::kQueueError)) return stop(queue, wire::kQueueError);
    if (device.has(Fault::kMemory)) return stop(queue, wire::kMemoryFault);
    const uint64_t bytes = commands.dwords * sizeof(uint32_t);
    process.memory.check(device.gpu_id, commands.address, bytes, Access::kExecute, "the command buffer");
    if (request.size() != bytes)
      reject<MemoryViolation>("the command buffer at {:#x} has no memory behind it", commands.address);
    device.engine.advance(commands.begin);
    const uint64_t starts = device.counters.submissions.starts;
    std::vector<wire::Store> stores;
    const Nanos end = execute(node, process, device, wire::array_of<uint32_t>(request), stores);
    if (device.card.has_faulty_firmware() && device.counters.submissions.starts != starts) {
      reset(node, device.card);
      return stop(queue, wire::kStopped);
    }
    return wire::message(wire::kDone, end, stores);
  });
}

wire::Message run_kernels(Node& node, Process& process, std::string_view request) {
  return on_queue(node, process, wire::take<uint32_t>(request), [&](Queue& queue) {
    queue.device->engine.advance(now());
    std::vector<wire::Span> spans;
    for (const wire::Kernel& kernel : wire::array_of<wire::Kernel>(request))
      spans.push_back(launch(node, process, queue, kernel));
    return wire::message(wire::kDone, spans);
  });
}

wire::Message reject_packet(Node& node, Process& process, std::string_view request) {
  return on_queue(node, process, wire::take<uint32_t>(request),
                  [&](Queue&) -> wire::Message { reject("malformed AQL packet: {}", request); });
}

}  // namespace emu
