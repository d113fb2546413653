#include "collector/sources/presence/stays.h"

#include <algorithm>

namespace wavemeter::activity {
namespace {

// A device that has vanished has no more windows. Another has one within the longest counters.window.
constexpr Duration kUnclaimedFor = std::chrono::minutes(11);
// Packets that have failed to serve are likely to fail again.
constexpr Duration kDistrustFor = std::chrono::seconds(3);

}  // namespace

StayPtr Stays::arrive(TenantPtr tenant, DeviceId device, Source source, TimePoint since) {
  const std::scoped_lock lock(mutex_);
  return stays_[device].emplace_back(std::make_shared<Stay>(std::move(tenant), device, source, since));
}

void Stays::set_observed(Source source, TimePoint time) {
  const std::scoped_lock lock(mutex_);
  observed_[static_cast<size_t>(source)] = time;
}

TimePoint Stays::observed_until(DeviceId device) const {
  const std::scoped_lock lock(mutex_);
  TimePoint until = observed_by(Source::kQueues);
  for (const StayPtr& stay : stays_on(device)) {
    const TimePoint observed = observed_by(stay->source());
    if (stay->source() != Source::kMemory && observed < until && !stay->left_before(observed)) until = observed;
  }
  return until;
}

void Stays::take(DeviceId device, Interval window, WindowActivity& out) {
  out.uses.clear();
  out.spans.clear();
  out.side_spans.clear();
  out.waits.clear();
  out.launches.clear();
  const std::scoped_lock lock(mutex_);
  for (const StayPtr& stay : stays_on(device)) stay->take(window, observed_by(stay->source()), out);
  if (strangers_[device].take(window)) out.uses.push_back({.doubtful = true, .stranger = true});
}

void Stays::add_stranger(DeviceId device, Interval when) {
  const std::scoped_lock lock(mutex_);
  strangers_[device].add(when);
}

void Stays::prune(TimePoint now) {
  const std::scoped_lock lock(mutex_);
  for (auto& [device, stays] : stays_) {
    std::erase_if(stays,
                  [&](const StayPtr& stay) { return stay->is_spent() || stay->left_before(now - kUnclaimedFor); });
  }
}

Presence Stays::presence(DeviceId device, TimePoint now) const {
  const std::scoped_lock lock(mutex_);
  Presence presence{.packets_serve = is_served(device, now)};
  workloads_.clear();
  for (const StayPtr& stay : stays_on(device)) {
    const auto holdings = stay->holdings();
    if (!holdings || stay->source() == Source::kMemory) continue;
    workloads_.push_back(stay->tenant().group);
    presence.kfd_processes += stay->source() == Source::kQueues ? 1 : 0;
    presence.compute_queues += holdings->compute_queues;
  }
  std::ranges::sort(workloads_);
  presence.workloads = static_cast<uint32_t>(std::ranges::unique(workloads_).begin() - workloads_.begin());
  return presence;
}

bool Stays::is_shared(const std::vector<StayPtr>& stays) const {
  const Tenant* first = nullptr;
  for (const StayPtr& stay : stays) {
    if (!stay->holdings() || stay->source() == Source::kMemory) continue;
    const Tenant& tenant = stay->tenant();
    if (first == nullptr) first = &tenant;
    if (tenant.group != first->group || (split_by_process_ && tenant.key != first->key)) return true;
  }
  return false;
}

void Stays::note_packets(DeviceId device, bool serve, TimePoint now) {
  const std::scoped_lock lock(mutex_);
  PacketUse& use = packets_[device];
  use = {serve, serve ? use.failed : now};
}

bool Stays::is_served(DeviceId device, TimePoint now) const {
  const auto use = packets_.find(device);
  return use != packets_.end() && use->second.serve && now - use->second.failed > kDistrustFor;
}

bool Stays::are_all_served(TimePoint now) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(stays_,
                             [&](const auto& entry) { return entry.second.empty() || is_served(entry.first, now); });
}

void Stays::list_contested(TimePoint now, std::vector<DeviceId>& out) const {
  out.clear();
  const std::scoped_lock lock(mutex_);
  for (const auto& [device, stays] : stays_) {
    if (!is_served(device, now) && is_shared(stays)) out.push_back(device);
  }
}

void Stays::set_split_by_process(bool split) {
  const std::scoped_lock lock(mutex_);
  split_by_process_ = split;
}

void Stays::list(Source source, std::vector<StayPtr>& out) const {
  out.clear();
  const std::scoped_lock lock(mutex_);
  for (const auto& [device, stays] : stays_) {
    for (const StayPtr& stay : stays) {
      if (stay->source() == source && stay->holdings()) out.push_back(stay);
    }
  }
}

const std::vector<StayPtr>& Stays::stays_on(DeviceId device) const {
  static const std::vector<StayPtr> kNone;
  const auto found = stays_.find(device);
  return found == stays_.end() ? kNone : found->second;
}

}  // namespace wavemeter::activity
