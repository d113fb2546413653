#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "collector/ledger/columns.h"
#include "collector/ledger/history.h"
#include "collector/ledger/snapshot.h"
#include "collector/model/activity.h"
#include "config/settings.h"

namespace wavemeter::ledger {

// The running totals of a workload or a process on one device.
struct Account {
  Usage usage;  // its events are indexed by slot, and `present` holds for `last_window`
  History history;
  std::optional<Duration> allocated;
  uint64_t last_window = 0;  // the latest in which it was present or allocated
  size_t party = 0;          // a workload's place in that window
  size_t series = 0;         // how many of the cap it holds

  void add_use(const ProcessUse& use);
  void add_active(Duration time, Method method);
};

struct ProcessEntry {
  ProcessKey key;
  WorkloadId workload = kUnattributed;
  TimePoint last_seen;
  Account account;
};

struct DeviceBook {
  EventColumns columns;
  uint64_t window = 0;  // counts up
  TimePoint last_idle = TimePoint::min();
  size_t untracked_processes = 0;
  std::map<WorkloadId, Account> workloads;
  std::map<int32_t, ProcessEntry> processes;

  // Readies an account for the current window. True the first time in that window.
  bool enter(Account& account) const;
  size_t series_per_account() const;
};

// Every account, and the caps on their number.
class Books {
 public:
  void reconfigure(const config::Settings& settings);
  pm4::DimensionSet dimensions() const { return limits_.dimensions; }

  DeviceBook& device(DeviceId id) { return devices_[id]; }
  void set_devices(const std::vector<Device>& devices);

  // The account that takes this workload's usage for now: its own, that of the one it was merged into, or overflow's.
  std::pair<const WorkloadId, Account>& workload(DeviceBook& book, WorkloadId id);
  // Null where there is no room for another.
  Account* process(DeviceBook& book, ProcessKey key, WorkloadId workload, TimePoint now);
  // Cheap enough for every window.
  void expire_processes(TimePoint now);

  void merge(WorkloadMerge merge);
  void forget(WorkloadId workload);
  LedgerSnapshot snapshot() const;

 private:
  bool reserve(Account& account, size_t needed, size_t& used) const;
  void close(DeviceBook& book, WorkloadId workload);
  template <typename Predicate>
  void drop_processes(const Predicate& unwanted);
  void make_room_for_processes(TimePoint now);

  config::Workloads limits_;
  std::vector<std::string> events_;
  bool process_series_ = false;
  std::map<DeviceId, DeviceBook> devices_;
  std::unordered_map<WorkloadId, WorkloadId> merged_into_;
  std::unordered_set<WorkloadId> admitted_;  // those that count against the cap
  size_t workload_series_used_ = 0;
  size_t process_series_used_ = 0;
  size_t process_count_ = 0;
  TimePoint next_expiry_;
  TimePoint last_eviction_;
};

}  // namespace wavemeter::ledger
