#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "collector/model/device.h"
#include "collector/model/workload.h"

namespace wavemeter::energy {

inline constexpr size_t kMaxEvents = 30;
// Takes the place of a workload that expired before its energy was known. That energy goes to no series.
inline constexpr WorkloadId kForgotten = UINT64_MAX;

// A workload on a device.
struct Tenant {
  WorkloadId workload = kUnattributed;
  DeviceId device = 0;
  auto operator<=>(const Tenant&) const = default;
};

// What was done in some stretch of time. Seconds are those of the whole socket: a second of one of eight partitions
// counts as an eighth.
struct Usage {
  double busy_seconds = 0;
  double held_seconds = 0;  // for which it answers for idle power; all tenants together hold the socket all the time
  std::array<float, kMaxEvents> counts{};
  uint32_t uncounted = 0;  // a bit for each event that was not counted during some of the work
  bool working = false;
  bool unverified = false;  // no counter confirms that there was no other work

  void add(const Usage& other, double part = 1) {
    held_seconds += other.held_seconds * part;
    unverified = unverified || other.unverified;
    if (!other.working) return;
    working = true;
    busy_seconds += other.busy_seconds * part;
    uncounted |= other.uncounted;
    for (size_t event = 0; event < kMaxEvents; ++event) counts[event] += other.counts[event] * static_cast<float>(part);
  }
};

// Usage by tenant, and in all.
struct Tally {
  struct Entry {
    Tenant tenant;
    Usage usage;
  };
  std::vector<Entry> entries;  // sorted by tenant
  Usage total;

  void add(Tenant tenant, const Usage& usage, double part);
  void rename(WorkloadId from, WorkloadId into);
  void clear() {
    entries.clear();
    total = {};
  }
};

}  // namespace wavemeter::energy
