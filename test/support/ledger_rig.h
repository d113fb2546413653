#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "collector/ledger/ledger.h"

namespace wavemeter::testing {

// One process in one window.
struct Tenant {
  WorkloadId workload = kUnattributed;
  std::vector<std::pair<int, int>> spans;  // milliseconds into the window
  bool doubtful = false;
  std::optional<uint32_t> occupancy;
  int32_t pid = 0;  // by default, its workload's id
  Duration fringe{};
};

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

inline uint64_t total_of(const ledger::Usage& usage) {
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
    activity.uses.push_back({.process = {tenant.pid != 0 ? tenant.pid : static_cast<int32_t>(tenant.workload), 1},
                             .workload = tenant.workload,
                             .doubtful = tenant.doubtful,
                             .fringe = tenant.fringe,
                             .packets = tenant.spans.size(),
                             .packets_known = true,
                             .cu_occupancy = tenant.occupancy,
                             .vram_bytes = 1000});
  }
  return activity;
}

// Feeds a ledger windows of 100 ms with one event.
struct LedgerRig {
  explicit LedgerRig(const config::Settings& settings = {}) : ledger(settings) {}

  // Each cell counts `count`, and the device is loaded unless that is 0.
  void run(uint64_t count, const std::vector<Tenant>& tenants, const std::vector<WorkloadId>& allocated = {}) {
    const EventCounts counts{layout, std::vector(layout ? layout->cells.size() : 0, count)};
    const EventCounts* events = &counts;
    const TimePoint begin = now;
    now += std::chrono::milliseconds(100);
    ledger.account({device, begin, now, {&events, layout ? 1U : 0U}, layout ? std::optional(count > 0) : std::nullopt},
                   activity_of(tenants, begin), allocated, shares);
  }

  // Of the latest window.
  uint64_t share(WorkloadId workload) const {
    const auto found = std::ranges::find(shares.workloads, workload, &WorkloadShare::workload);
    return shares.counts.at(static_cast<size_t>(found - shares.workloads.begin()));
  }

  std::optional<ledger::WorkloadAccount> account(WorkloadId workload) const {
    for (const ledger::WorkloadAccount& each : ledger.snapshot().workloads) {
      if (each.workload == workload && each.device == device) return each;
    }
    return std::nullopt;
  }
  ledger::Usage usage(WorkloadId workload) const { return account(workload).value().usage; }
  uint64_t total(WorkloadId workload) const { return total_of(usage(workload)); }

  ledger::Ledger ledger;
  EventLayoutPtr layout = layout_of("sq_waves", 1);  // null: the counters are off
  DeviceId device = 0;
  TimePoint now = TimePoint(std::chrono::hours(1));
  WindowShares shares;
};

}  // namespace wavemeter::testing
