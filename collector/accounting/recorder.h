#pragma once

#include <span>
#include <utility>
#include <vector>

#include "collector/accounting/workload.h"

namespace wavemeter::accounting {

// One account's part of one window.
struct WindowPart {
  TimePoint begin;
  TimePoint end;
  Duration active{};
  Method method = Method::kExclusive;
  Duration allocated{};
  Duration waiting{};
  std::optional<uint64_t> vram_bytes;
  std::optional<uint64_t> gtt_bytes;
  // One for each of the window's columns, or none.
  std::span<const uint64_t> counts;
  std::span<const uint64_t> uncertain;
};

// Turns accounts into job records, each of which lies within one day in UTC.
class Recorder {
 public:
  void set_clock(TimePoint now, WallTime wall);
  WallTime wall_time(TimePoint time) const { return WallTime(time.time_since_epoch() + offset_); }

  void add_window(const Workload& workload, Account& account, const DeviceBook& book, const WindowPart& part);
  void add_energy(Account& account, const DeviceBook& book, const energy::Share& share);
  void close(const Workload& workload, Account& account, const DeviceBook& book);

  std::vector<JobRecord> take_ended() { return std::exchange(ended_, {}); }

 private:
  OpenRecord& open(Account& account, const DeviceBook& book, WallTime start);

  Duration offset_{};
  uint64_t last_serial_ = 0;
  std::vector<JobRecord> ended_;
};

// What an open account's record would be if it ended now. Empty where there is neither a workload nor an amount to
// tell.
std::optional<JobRecord> record_of(const Workload& workload, const Account& account, const DeviceBook& book);

}  // namespace wavemeter::accounting
