#include "bench/synthetic_node.h"

#include <fmt/core.h>

#include <numeric>

#include "config/event_selection.h"
#include "pm4/program.h"

namespace wavemeter::bench {
namespace {

constexpr Duration kWindow = std::chrono::milliseconds(100);

config::Settings without_limits() { return {.workloads = {.max_workloads = 10'000, .max_series = 10'000'000}}; }

}  // namespace

SyntheticNode::SyntheticNode(size_t gpus, size_t pods, size_t spans_per_pod)
    : settings_(without_limits()), accounting_(settings_, now_, std::chrono::system_clock::now()) {
  base_.ready = true;
  for (size_t gpu = 0; gpu < gpus; ++gpu) add_gpu();
  for (size_t pod = 0; pod < pods; ++pod) add_pod(pod, spans_per_pod);
  accounting_.set_devices(base_.devices, now_);
}

void SyntheticNode::add_gpu() {
  const pm4::Target& target = *pm4::find_target("gfx942");
  const pm4::Topology topology = pm4::example_topology(target);
  const auto id = static_cast<DeviceId>(gpus_.size());
  const std::string address = fmt::format("0000:{:02x}:00.0", 3 + (4 * id));
  base_.devices.push_back({.id = id, .gpu = address, .model = "MI300X (synthetic)", .target = "gfx942"});
  auto& device = base_.counters.devices.emplace_back(
      counters::DeviceCounters{.device = id, .topology = topology, .counting = true, .window = kWindow, .passes = 1});

  Gpu& gpu = gpus_.emplace_back();
  gpu.reading = {.gpu = address, .averaged = false, .accumulator = 0, .max_watts = 750};
  const auto events = config::select_events(settings_.counters, target).events;
  const pm4::Program program = pm4::build_program(target, topology, events, 0).value();
  for (const pm4::ResultRange& result : program.results) {
    const auto layout = std::make_shared<const EventLayout>(EventLayout{result.event.name, result.cells});
    gpu.differences.push_back({layout, std::vector<uint64_t>(result.cells.size())});
    device.events.push_back({.event = result.event, .published = true});
  }
  for (const EventCounts& counts : gpu.differences) gpu.window_events.push_back(&counts);
}

void SyntheticNode::add_pod(size_t index, size_t spans) {
  const ProcessKey process{static_cast<int32_t>(1000 + index), 1};
  const auto hex = [&](int digits) { return fmt::format("{:016x}", random_()).substr(0, static_cast<size_t>(digits)); };
  const Identity identity{.labels = {.kind = WorkloadKind::kPod,
                                     .pod_namespace = fmt::format("team-{}", index % 5),
                                     .pod = fmt::format("trainer-{}-{}", hex(10), hex(5)),
                                     .pod_uid = fmt::format("{}-{}-{}-{}-{}", hex(8), hex(4), hex(4), hex(4), hex(12)),
                                     .container = "main"}};
  accounting_.learn({.processes = {{.key = process, .identity = identity}}}, now_);

  WindowActivity& activity = gpus_[index % gpus_.size()].activity;
  activity.spans.insert(activity.spans.end(), spans, {.use = static_cast<uint32_t>(activity.uses.size())});
  for (const uint64_t kernel : {0x1000, 0x2000, 0x3000}) {
    activity.launches.push_back({static_cast<uint32_t>(activity.uses.size()), {kernel}});
  }
  activity.uses.push_back(
      {.process = process, .packets = spans, .packets_known = true, .vram_bytes = random_() % (uint64_t{1} << 36)});
}

void SyntheticNode::run_window() {
  for (const Device& device : base_.devices) run_window_on(device.id);
  now_ += kWindow;
}

void SyntheticNode::run_window_on(DeviceId id) {
  Gpu& gpu = gpus_[id];
  const auto moment = [&] { return now_ + Duration(random_() % kWindow.count()); };
  for (ActiveSpan& span : gpu.activity.spans) std::tie(span.begin, span.end) = std::minmax({moment(), moment()});
  // Cheap to make, since this is measured too, yet with digits that do not compress.
  for (EventCounts& counts : gpu.differences) {
    uint64_t noise = random_();
    for (uint64_t& value : counts.values) value = (noise *= 0x9E3779B97F4A7C15) >> 36;
    if (counts.layout->event != "sq_waves") continue;
    double left = std::accumulate(counts.values.begin(), counts.values.end(), 0.0);
    size_t launches_left = gpu.activity.launches.size();
    for (Launch& launch : gpu.activity.launches) {
      const double part = --launches_left == 0
                              ? 1
                              : static_cast<double>(1 + random_() % 100) / 100 / static_cast<double>(launches_left);
      left -= launch.waves.waves = left * part;
    }
  }

  const CounterWindow window{id, now_, now_ + kWindow, gpu.window_events, /*loaded=*/true};
  accounting_.add_window(window, gpu.activity);

  const auto watts = static_cast<double>(400 + (random_() % 200));
  gpu.reading.time = window.end;
  gpu.reading.watts = watts;
  *gpu.reading.accumulator += static_cast<uint64_t>(watts * to_seconds(kWindow) / kJoulesPerAccumulatorCount);
  accounting_.add_reading(gpu.reading);
}

Snapshot SyntheticNode::snapshot() {
  Snapshot snapshot = base_;
  snapshot.accounting = accounting_.snapshot();
  for (counters::DeviceCounters& device : snapshot.counters.devices) {
    for (size_t event = 0; event < device.events.size(); ++event) {
      EventCounts& totals = device.events[event].counts;
      totals = snapshot.accounting.devices[device.device].events[event].counts;
      for (uint64_t& value : totals.values) value *= 997;  // as many digits as after some minutes
    }
  }
  return snapshot;
}

}  // namespace wavemeter::bench
