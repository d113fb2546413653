#include "collector/sources/counters/counter_service.h"

#include <algorithm>

namespace wavemeter::counters {
namespace {

using protocol::Reason;

constexpr Duration kExitPoll = std::chrono::milliseconds(10);

}  // namespace

void CounterService::set_devices(const std::vector<Candidate>& candidates, TimePoint now) {
  bool changed = candidates.size() != present_.size();
  std::vector<DeviceCounter*> present;
  for (const Candidate& candidate : candidates) {
    const DeviceCounter* known = find_present(candidate.device.id);
    DeviceCounter& counter =
        counters_.try_emplace(candidate.device.id, candidate, settings_.counters, now).first->second;
    if (known == nullptr || known->device() != candidate.device) {
      changed = true;
      counter.lose_sampler(now);
    }
    counter.update(candidate);
    present.push_back(&counter);
  }
  present_ = std::move(present);
  if (!changed) return;
  // ROCr lists GPUs only when it starts.
  draining_ = true;
  supervisor_.forget_failures();
}

void CounterService::reconfigure(const config::Settings& settings) {
  if (settings.rocr_path != settings_.rocr_path) {
    draining_ = true;
    supervisor_.forget_failures();
  }
  settings_ = settings;
  for (auto& [id, counter] : counters_) counter.reconfigure(settings.counters);
}

void CounterService::forgive(std::string_view gpu) {
  supervisor_.forget_failures();
  for (auto& [id, counter] : counters_) {
    if (gpu.empty() || counter.device().gpu == gpu) counter.forgive();
  }
}

DeviceCounter* CounterService::find_present(DeviceId device) const {
  const auto found = std::ranges::find(present_, device, [](const DeviceCounter* each) { return each->device().id; });
  return found == present_.end() ? nullptr : *found;
}

// The lock reaches the existing queues of only the partition that it names, so it names the one with the most.
// Partitions open side by side, so all must break a tie alike.
uint32_t CounterService::partition_to_lock(const DeviceCounter& opener) const {
  const DeviceCounter* best = nullptr;
  for (const DeviceCounter* other : present_) {
    if (other->device().gpu != opener.device().gpu || !other->device().compute) continue;
    if (other->tenants().compute_queues > (best != nullptr ? best->tenants().compute_queues : 0)) best = other;
  }
  return (best != nullptr ? *best : opener).device().compute->gpu_id;
}

Reason CounterService::node_hold(TimePoint now) const {
  const config::Counters& counters = settings_.counters;
  if (shutting_down_ || !settings_.collector.counters) return Reason::kDisabled;
  if (const Reason hold = holds_.on(""); hold != Reason::kOk) return hold;
  if (counters.idle_stop && now - last_tenant_ >= *counters.idle_stop) return Reason::kIdle;
  const auto& duty = counters.duty_cycle;
  if (duty && (now - began_) % (duty->on + duty->off) >= duty->on) return Reason::kDutyCycle;
  return Reason::kOk;
}

Reason CounterService::hold_on(const std::string& gpu) const {
  if (node_hold_ == Reason::kDisabled || (!only_gpu_.empty() && gpu != only_gpu_)) return Reason::kDisabled;
  if (const Reason hold = holds_.on(gpu); hold != Reason::kOk) return hold;
  return claimed_ && !claimed_->contains(gpu) ? Reason::kStandby : node_hold_;
}

void CounterService::accept(const LentWindow& window, TimePoint now) {
  for (DeviceCounter* counter : present_) {
    const Device& device = counter->device();
    if (device.gpu == window.gpu && device.partition.value_or(0) == window.partition) counter->accept(window, now);
  }
}

void CounterService::receive_replies(TimePoint now) {
  protocol::Reply reply;
  std::span<const std::byte> results;
  while (supervisor_.receive(reply, results, now)) {
    if (DeviceCounter* counter = find_present(reply.device)) counter->accept(reply, results, now);
  }
}

void CounterService::steer_sampler(TimePoint now) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(present_, test); };
  if (any([&](const DeviceCounter* each) { return each->reader().is_overdue(now); })) {
    supervisor_.end_for({Reason::kSamplerUnresponsive}, now);
  }
  const bool wanted = any([&](const DeviceCounter* each) { return each->wants_to_count(now); });
  // One that stands by must be new, since ROCr keeps a queue wherever it has had one.
  const bool stands_by = node_hold_ == Reason::kOk && any(std::mem_fn(&DeviceCounter::stands_by));
  const bool spare = !wanted && (!stands_by || any(std::mem_fn(&DeviceCounter::is_known_to_sampler)));
  draining_ = draining_ || spare || any(std::mem_fn(&DeviceCounter::needs_new_sampler));
  // A sampler that exits sends STOP by itself; draining only saves the last windows.
  if (shutting_down_ || (draining_ && std::ranges::all_of(present_, &DeviceCounter::is_released))) supervisor_.end(now);
  supervisor_.watch(now);
  if (!supervisor_.is_ready()) {
    for (DeviceCounter* counter : present_) counter->lose_sampler(now);
  }
  if (supervisor_.is_absent()) {
    draining_ = false;
    if (wanted || stands_by) supervisor_.start(settings_.rocr_path, now);
  }
}

TimePoint CounterService::step(TimePoint now) {
  holds_.expire(now);
  node_hold_ = node_hold(now);
  for (DeviceCounter* counter : present_) {
    counter->set_hold(hold_on(counter->device().gpu));
    counter->set_lent(!shutting_down_ && holds_.is_lent(counter->device().gpu));
  }
  receive_replies(now);
  steer_sampler(now);

  TimePoint wake = supervisor_.is_exiting() ? now + kExitPoll : TimePoint::max();
  for (DeviceCounter* counter : present_) {
    if (supervisor_.is_ready()) {
      if (auto request = counter->next_request(now, draining_)) {
        if (request->command == protocol::Command::kOpen) request->lock_gpu_id = partition_to_lock(*counter);
        supervisor_.send(*request);
      }
    }
    counter->tick(now);
    if (!counter->reader().is_waiting()) wake = std::min(wake, counter->next_edge());
  }
  return wake;
}

bool CounterService::has_released(std::string_view gpu) const {
  if (gpu.empty()) return supervisor_.is_absent();
  return std::ranges::all_of(
      present_, [&](const DeviceCounter* each) { return each->device().gpu != gpu || each->is_released(); });
}

bool CounterService::has_tried_all() const {
  return supervisor_.problem() || std::ranges::all_of(present_, &DeviceCounter::has_been_tried);
}

std::vector<SourceStatus> CounterService::statuses() const {
  std::vector<SourceStatus> statuses(1);
  for (const DeviceCounter* counter : present_) counter->add_statuses(supervisor_.problem(), statuses);

  SourceStatus& sampler = statuses.front();
  if (supervisor_.is_ready()) {
    sampler = status_of("sampler", {});
  } else if (node_hold_ != Reason::kOk || present_.empty()) {
    const bool no_gpu = present_.empty() && node_hold_ != Reason::kDisabled;
    sampler = status_of("sampler", {no_gpu ? Reason::kNoGpu : node_hold_});
  } else if (supervisor_.problem() || !supervisor_.is_absent()) {
    sampler = status_of("sampler", supervisor_.problem().value_or(Problem{Reason::kStarting}));
  } else {
    // No device needs it, and each says why.
    sampler = {.collector = "sampler", .reason = "idle", .detail = "No GPU is being counted"};
  }
  return statuses;
}

CounterSnapshot CounterService::snapshot() const {
  CounterSnapshot snapshot{.statuses = statuses()};
  supervisor_.describe(snapshot);
  snapshot.devices.reserve(present_.size());
  for (const DeviceCounter* counter : present_) snapshot.devices.push_back(counter->snapshot());
  return snapshot;
}

}  // namespace wavemeter::counters
