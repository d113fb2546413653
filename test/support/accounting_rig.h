#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

#include "collector/accounting/accounting.h"

namespace wavemeter::testing {

// One process in one window. Only its indices can be read.
struct Tenant {
  WorkloadId workload = kUnattributed;
  std::vector<std::pair<int, int>> spans;  // milliseconds into the window
  bool doubtful = false;
  std::optional<uint32_t> occupancy;
  int32_t pid = 0;  // by default, its workload's id
  Duration fringe{};

  ProcessKey key() const { return {pid != 0 ? pid : static_cast<int32_t>(workload), 1}; }
};

// Tests number their workloads, and a number stands for these names.
inline Identity identity_of(WorkloadId workload) {
  if (workload == kUnattributed) return {};
  if (workload == kOverflow) return {{.kind = WorkloadKind::kOverflow}};
  return {{.kind = WorkloadKind::kService, .name = std::to_string(workload)}};
}

inline EventLayoutPtr layout_of(const std::string& event, int16_t engines, int16_t channels = 1) {
  EventLayout layout{.event = event};
  for (int16_t engine = 0; engine < engines; ++engine) {
    for (int16_t channel = 0; channel < channels; ++channel) {
      pm4::Location& cell = layout.cells.emplace_back();
      cell[pm4::Dimension::kSe] = engine;
      cell[pm4::Dimension::kChannel] = channel;
    }
  }
  return std::make_shared<const EventLayout>(std::move(layout));
}

inline uint64_t total_of(const Usage& usage) {
  uint64_t total = 0;
  for (const EventCounts& event : usage.events)
    total = std::accumulate(event.values.begin(), event.values.end(), total);
  return total;
}

inline WindowActivity activity_of(const std::vector<Tenant>& tenants, TimePoint start) {
  WindowActivity activity;
  for (const Tenant& tenant : tenants) {
    for (const auto& [begin, end] : tenant.spans) {
      activity.spans.push_back({static_cast<uint32_t>(activity.uses.size()), start + std::chrono::milliseconds(begin),
                                start + std::chrono::milliseconds(end)});
    }
    activity.uses.push_back({.process = tenant.key(),
                             .doubtful = tenant.doubtful,
                             .fringe = tenant.fringe,
                             .packets = tenant.spans.size(),
                             .packets_known = true,
                             .rings = PacketVerdict::kUnreadable,
                             .cu_occupancy = tenant.occupancy,
                             .vram_bytes = 1000});
  }
  return activity;
}

inline constexpr WallTime kNoon = std::chrono::sys_days(std::chrono::year(2026) / 10 / 1) + std::chrono::hours(12);

// Feeds accounting windows of 100 ms with one event, as the collector does.
struct AccountingRig {
  explicit AccountingRig(const config::Settings& settings = {}, WallTime start = kNoon)
      : wall_offset(start.time_since_epoch() - now.time_since_epoch()), books(settings, now, start) {
    books.set_devices({{.id = 0, .gpu = "a"}, {.id = 1, .gpu = "b"}}, now);
  }

  // For a process that is not to have the names of its workload's number.
  void arrive(int32_t pid, const Identity& identity) {
    known.insert({pid, 1});
    books.learn({.processes = {{.key = {pid, 1}, .identity = identity}}}, now);
  }
  void leave(int32_t pid) {
    known.erase({pid, 1});
    books.learn({.processes = {{.key = {pid, 1}, .left = true}}}, now);
  }
  void allocate(const std::vector<Identity>& holders, Scheduler scheduler = Scheduler::kKubelet) {
    Allocations allocations{scheduler};
    for (const Identity& holder : holders) allocations.list.push_back({holder, {device}});
    books.learn({.allocations = {allocations}}, now);
  }

  // Each cell counts `count`, and the device is loaded unless that is 0.
  void run(uint64_t count, const std::vector<Tenant>& tenants) {
    parties = {kUnattributed};
    for (const Tenant& tenant : tenants) {
      if (!known.contains(tenant.key())) arrive(tenant.key().pid, identity_of(tenant.workload));
      if (std::ranges::count(parties, tenant.workload) == 0) parties.push_back(tenant.workload);
    }
    const EventCounts counts{layout, std::vector(layout ? layout->cells.size() : 0, count)};
    const EventCounts* events = &counts;
    const TimePoint begin = now;
    now += window;
    const CounterWindow counted{
        device, begin, now, {&events, layout ? 1U : 0U}, layout ? std::optional(count > 0) : std::nullopt};
    shares = books.add_window(counted, activity_of(tenants, begin));
  }

  // Time passes with nobody on the device.
  void rest(Duration time) {
    now += time;
    run(0, {});
    advance();
  }
  void advance() {
    books.advance(now, WallTime(now.time_since_epoch() + wall_offset));
    std::ranges::move(books.take_records(), std::back_inserter(records));
  }

  // Of the latest window.
  uint64_t share(WorkloadId workload) const {
    return shares.counts.at(static_cast<size_t>(std::ranges::find(parties, workload) - parties.begin()));
  }

  // What the series with these labels show.
  std::optional<Usage> shown(const WorkloadLabels& labels) {
    for (const auto& workload : books.snapshot().workloads) {
      const auto usage = std::ranges::find(workload->devices, device, &Usage::device);
      if (workload->identity.labels == labels && usage != workload->devices.end()) return *usage;
    }
    return std::nullopt;
  }
  std::optional<Usage> shown(WorkloadId workload) { return shown(identity_of(workload).labels); }
  Usage usage(WorkloadId workload) { return shown(workload).value(); }
  uint64_t total(WorkloadId workload) { return total_of(usage(workload)); }

  TimePoint now = TimePoint(std::chrono::hours(1));
  Duration wall_offset;
  accounting::Accounting books;
  EventLayoutPtr layout = layout_of("sq_waves", 1);  // null: the counters are off
  Duration window = std::chrono::milliseconds(100);
  DeviceId device = 0;
  std::set<ProcessKey> known;
  std::vector<WorkloadId> parties;
  WindowShares shares;
  std::vector<JobRecord> records;
};

}  // namespace wavemeter::testing
