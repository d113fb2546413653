#include "exporter/cli/record/recorder.h"

#include <algorithm>
#include <numeric>

#include "base/files.h"
#include "config/event_selection.h"
#include "exporter/status/view.h"

namespace wavemeter::recording {
namespace {

// A neighbour's counts must be told from the subject's, so it is read as often until it has rested for this long.
constexpr Duration kNeighboursRest = std::chrono::seconds(5);

uint64_t neighbours_number(KernelPlace place) {
  return ((place.address + static_cast<uint64_t>(place.process.pid)) * 0x9E3779B97F4A7C15 >> 40) | kNeighbourBit;
}

std::optional<double> hidden_seconds(const WindowActivity& activity) {
  const auto is_hidden = [](const ProcessUse& use) { return use.stranger || use.rings != PacketVerdict::kOk; };
  if (std::ranges::none_of(activity.uses, is_hidden)) return std::nullopt;
  Duration sum{};
  for (const ActiveSpan& span : activity.spans) {
    if (is_hidden(activity.uses[span.use])) sum += span.end - span.begin;
  }
  return to_seconds(sum);
}

Gpu describe(uint64_t id, const Device& device, const config::Counters& counters) {
  Gpu gpu{id, status::device_name(device.gpu, device.partition), device.target, counters.events};
  if (const pm4::Target* target = pm4::find_target(device.target)) {
    const config::EventSelection selection = config::select_events(counters, *target);
    gpu.events.clear();
    for (const pm4::Event& event : selection.events) gpu.events.emplace_back(event.name);
    gpu.events.insert(gpu.events.end(), selection.skipped.begin(), selection.skipped.end());
  }
  gpu.events.resize(std::min(gpu.events.size(), kMostEvents));
  return gpu;
}

}  // namespace

Recorder::OnGpu& Recorder::gpu_for(DeviceId device) {
  return gpus_.try_emplace(device, OnGpu{gpus_.size() + 1}).first->second;
}

uint64_t Recorder::number_for(ProcessKey process) {
  if (const auto known = processes_.find(process); known != processes_.end()) return known->second;
  if (processes_.size() == kMostProcesses) return kPooled;
  const uint64_t id = processes_.size() + 1;
  entries_.emplace_back(
      Process{id, static_cast<uint64_t>(process.pid),
              read_value(fmt::format("{}/{}/comm", settings_.path.procfs, process.pid)).value_or("")});
  return processes_[process] = id;
}

uint64_t Recorder::number_for(KernelPlace place) {
  if (const auto known = kernels_.find(place); known != kernels_.end()) return known->second;
  if (kernel_count_ == kMostKernels) return kPooled;
  const Kernel kernel{++kernel_count_, number_for(place.process), place.address};
  entries_.emplace_back(kernel);
  if (place.address != kOtherKernels) namer_.ask(kernel.id, place);
  return kernels_[place] = kernel.id;
}

bool Recorder::on_queue(const QueueSighting& sighting) {
  const std::scoped_lock lock(mutex_);
  OnGpu& gpu = gpu_for(sighting.device);
  if (gpu.is_left_out) return false;
  const auto [entry, is_new] = queues_.try_emplace(sighting.queue);
  Queue& queue = entry->second;
  if (is_new) {
    queue = {is_recorded_(sighting.process.pid), sighting.time};
    gpu.recorded_queues += queue.recorded ? 1 : 0;
  }
  if (sighting.working || !sighting.passed.empty()) queue.last_work = sighting.time;
  if (keeps_) add_read(sighting, queue.recorded, gpu);
  if (!sighting.closed)
    return queue.recorded || (gpu.recorded_queues > 0 && sighting.time - queue.last_work < kNeighboursRest);
  gpu.recorded_queues -= queue.recorded ? 1 : 0;
  queues_.erase(entry);
  return false;
}

void Recorder::add_read(const QueueSighting& sighting, bool recorded, OnGpu& gpu) {
  const auto numbered = [&](const KernelWaves& dispatches) -> KernelWaves {
    if (dispatches.waves == 0) return {};
    gpu.was_used |= recorded;
    const KernelPlace place{sighting.process, dispatches.kernel};
    return {recorded ? number_for(place) : neighbours_number(place), dispatches.waves};
  };
  for (const KernelPlace& place : namer_.take_unloaded()) kernels_.erase(place);
  passed_.resize(sighting.passed.size());
  std::ranges::transform(sighting.passed, passed_.begin(), numbered);
  gpu.was_used |= recorded && sighting.unread > 0;
  const double time = to_seconds(sighting.time - start_);
  gpu.cutter.add_read({.queue = sighting.queue,
                       .previous = time - std::max(to_seconds(sighting.since_last), 0.0),
                       .time = time,
                       .passed = passed_,
                       .launches = sighting.launches,
                       .last = passed_.empty() ? KernelWaves{} : numbered(sighting.frontier.last),
                       .next = sighting.working ? numbered(sighting.frontier.next) : KernelWaves{},
                       .working = sighting.working,
                       .recorded = recorded,
                       .unread = sighting.unread});
}

void Recorder::on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                         const WindowShares& /*shares*/) {
  const std::scoped_lock lock(mutex_);
  OnGpu& gpu = gpu_for(device.id);
  gpu.is_left_out = !only_gpu_.empty() && device.gpu != only_gpu_;
  if (!std::exchange(gpu.is_described, true)) entries_.emplace_back(describe(gpu.id, device, settings_.counters));
  if (!keeps_ || window.end <= window.begin) return;
  Window entry{.begin = to_seconds(window.begin - start_),
               .end = to_seconds(window.end - start_),
               .hidden = hidden_seconds(activity)};
  if (window.counted > Duration::zero()) {
    entry.counted = std::min(to_seconds(window.counted) / to_seconds(window.end - window.begin), 1.0);
  }
  for (const EventCounts* counts : window.events) {
    if (entry.events.size() == kMostEvents) break;
    entry.events[counts->layout->event] = std::accumulate(counts->values.begin(), counts->values.end(), 0.0);
  }
  gpu.cutter.add_window(std::move(entry));
}

void Recorder::start(TimePoint now) {
  const std::scoped_lock lock(mutex_);
  start_ = now;
  keeps_ = true;
}

void Recorder::stop() {
  const std::scoped_lock lock(mutex_);
  keeps_ = false;
}

std::vector<Entry> Recorder::take(TimePoint now, void (WindowCutter::*cut)(double, std::vector<Entry>&)) {
  const double time = seconds_at(now);
  const std::scoped_lock lock(mutex_);
  std::ranges::move(namer_.take_names(), std::back_inserter(entries_));
  for (auto& [device, gpu] : gpus_) {
    if (gpu.is_described) (gpu.cutter.*cut)(time, entries_);
  }
  return std::exchange(entries_, {});
}

std::vector<Entry> Recorder::take_due(TimePoint now) { return take(now, &WindowCutter::take_due); }

std::vector<Entry> Recorder::take_all(TimePoint now) {
  namer_.await_answers();
  return take(now, &WindowCutter::take_all);
}

std::optional<uint64_t> Recorder::id_of(ProcessKey process) const {
  const std::scoped_lock lock(mutex_);
  const auto known = processes_.find(process);
  return known != processes_.end() ? std::optional(known->second) : std::nullopt;
}

std::optional<uint64_t> Recorder::id_of(DeviceId device) const {
  const std::scoped_lock lock(mutex_);
  const auto known = gpus_.find(device);
  return known != gpus_.end() && known->second.was_used && known->second.is_described ? std::optional(known->second.id)
                                                                                      : std::nullopt;
}

double Recorder::seconds_at(TimePoint time) const {
  const std::scoped_lock lock(mutex_);
  return to_seconds(time - start_);
}

}  // namespace wavemeter::recording
