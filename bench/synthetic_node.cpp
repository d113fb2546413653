#include "bench/synthetic_node.h"

#include <fmt/core.h>

#include "config/event_selection.h"
#include "pm4/program.h"

namespace wavemeter::bench {
namespace {

constexpr Duration kWindow = std::chrono::milliseconds(100);
constexpr WorkloadId kFirstPod = kOverflow + 1;

config::Settings without_limits() { return {.workloads = {.max_workloads = 10'000, .max_series = 10'000'000}}; }

}  // namespace

SyntheticNode::SyntheticNode(size_t gpus, size_t pods, size_t spans_per_pod)
    : settings_(without_limits()), ledger_(settings_), energy_(settings_) {
  base_.ready = true;
  base_.registry.workloads = {{.id = kUnattributed}, {.id = kOverflow, .labels = {.kind = WorkloadKind::kOverflow}}};
  for (size_t gpu = 0; gpu < gpus; ++gpu) add_gpu();
  for (size_t pod = 0; pod < pods; ++pod) add_pod(spans_per_pod);
  ledger_.set_devices(base_.devices);
  energy_.set_devices(base_.devices);
  energy_.learn_pods(base_.registry);
}

void SyntheticNode::add_gpu() {
  const pm4::Target& target = *pm4::find_target("gfx942");
  const pm4::Topology topology = pm4::example_board(target).topology;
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

void SyntheticNode::add_pod(size_t spans) {
  const size_t index = base_.registry.workloads.size() - kFirstPod;
  const WorkloadId id = kFirstPod + index;
  const auto hex = [&](int digits) { return fmt::format("{:016x}", random_()).substr(0, static_cast<size_t>(digits)); };
  base_.registry.workloads.push_back(
      {.id = id,
       .labels = {.kind = WorkloadKind::kPod,
                  .pod_namespace = fmt::format("team-{}", index % 5),
                  .pod = fmt::format("trainer-{}-{}", hex(10), hex(5)),
                  .pod_uid = fmt::format("{}-{}-{}-{}-{}", hex(8), hex(4), hex(4), hex(4), hex(12)),
                  .container = "main"}});

  WindowActivity& activity = gpus_[index % gpus_.size()].activity;
  activity.spans.insert(activity.spans.end(), spans, {.use = static_cast<uint32_t>(activity.uses.size())});
  activity.uses.push_back({.process = {static_cast<int32_t>(1000 + index), 1},
                           .workload = id,
                           .packets = spans,
                           .packets_known = true,
                           .vram_bytes = random_() % (uint64_t{1} << 36)});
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
  }

  const CounterWindow window{id, now_, now_ + kWindow, gpu.window_events, /*loaded=*/true};
  ledger_.account(window, gpu.activity, {}, shares_);
  energy_.add_window(window, shares_);

  const auto watts = static_cast<double>(400 + (random_() % 200));
  gpu.reading.time = window.end;
  gpu.reading.watts = watts;
  *gpu.reading.accumulator += static_cast<uint64_t>(watts * to_seconds(kWindow) / sensors::kJoulesPerAccumulatorCount);
  energy_.add_reading(gpu.reading);
}

Snapshot SyntheticNode::snapshot() const {
  Snapshot snapshot = base_;
  snapshot.ledger = ledger_.snapshot();
  snapshot.energy = energy_.snapshot();
  for (counters::DeviceCounters& device : snapshot.counters.devices) {
    for (size_t event = 0; event < device.events.size(); ++event) {
      const EventCounts& latest = gpus_[device.device].differences[event];
      EventCounts& totals = device.events[event].counts;
      add_projected(totals, project(*latest.layout, settings_.counters.dimensions), latest.values);
      for (uint64_t& value : totals.values) value *= 997;  // as many digits as after some minutes
    }
  }
  return snapshot;
}

}  // namespace wavemeter::bench
