#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "collector/accounting/energy/snapshot.h"

namespace wavemeter::energy {

inline constexpr size_t kMaxEvents = 30;

// What was done in some stretch of time. Seconds are those of the whole socket: a second of one of eight partitions
// counts as an eighth.
struct Work {
  double busy_seconds = 0;
  double held_seconds = 0;  // for which it answers for idle power; all accounts together hold the socket all the time
  std::array<float, kMaxEvents> counts{};
  double waves = 0;
  uint32_t uncounted = 0;    // a bit for each event that was not counted during some of the work
  bool lacks_waves = false;  // they were not counted during some of the work
  bool working = false;
  bool unverified = false;  // no counter confirms that there was no other work

  void add(const Work& other, double part = 1) {
    held_seconds += other.held_seconds * part;
    unverified = unverified || other.unverified;
    if (!other.working) return;
    working = true;
    busy_seconds += other.busy_seconds * part;
    waves += other.waves * part;
    uncounted |= other.uncounted;
    lacks_waves = lacks_waves || other.lacks_waves;
    for (size_t event = 0; event < kMaxEvents; ++event) counts[event] += other.counts[event] * static_cast<float>(part);
  }
};

// Work by account, and in all.
struct WorkTable {
  struct Entry {
    AccountKey account;
    Work work;
  };
  std::vector<Entry> entries;  // sorted by account
  Work total;

  void add(AccountKey account, const Work& work, double part);
  void hand_to_overflow(WorkloadId workload);
  void clear() {
    entries.clear();
    total = {};
  }
};

}  // namespace wavemeter::energy
