#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "collector/workloads/identity.h"
#include "collector/workloads/snapshot.h"
#include "config/settings.h"

namespace wavemeter::workloads {

// The known workloads and processes, and how long each stays. No I/O, no clock and no lock.
class Roster {
 public:
  void reconfigure(const config::Settings& settings);

  // A workload stays while someone holds it, and for workloads.retain after. kOverflow where the roster is full.
  WorkloadId hold(const Identity& identity, TimePoint now);
  void let_go(WorkloadId id, TimePoint now);

  // Takes over one hold on the process's workload.
  void add_process(ProcessInfo process, TimePoint now);
  void end_process(ProcessKey key, TimePoint now);

  std::optional<Identity> of_container(const std::string& container_id) const;
  // The latest workload with these pod and container names and a UID.
  std::optional<Identity> of_names(const WorkloadLabels& names) const;
  bool has_process(const WorkloadLabels& labels) const;
  WorkloadId after_merges(WorkloadId id) const;

  std::vector<std::pair<WorkloadId, Identity>> incomplete() const;
  size_t waiting() const;
  size_t process_count() const { return processes_.size(); }
  void rename(WorkloadId id, const Identity& identity, TimePoint now);

  void take_merges(std::vector<WorkloadMerge>& merges);
  void expire(TimePoint now, std::vector<WorkloadId>& expired);
  RegistrySnapshot snapshot() const;

 private:
  struct Entry {
    Identity identity;
    std::optional<TimePoint> waits_until;  // it has no series while this is set
    size_t holds = 0;
    size_t processes = 0;
    TimePoint let_go_at;
    std::optional<WorkloadId> merged_into;  // on which it keeps one hold while it is held itself
  };
  struct Process {
    ProcessInfo info;
    TimePoint ended_at;
  };

  void note_container(WorkloadId id, Entry& entry, const Identity& identity);
  void unindex(WorkloadId id, const Entry& entry);
  void expire_processes(TimePoint now);

  Duration retain_{};
  size_t capacity_ = 0;
  WorkloadId next_id_ = kOverflow + 1;
  std::map<WorkloadId, Entry> entries_;
  std::map<WorkloadLabels, WorkloadId> by_labels_;
  std::unordered_map<std::string, WorkloadId> by_container_;
  std::map<ProcessKey, Process> processes_;
  std::deque<std::pair<ProcessKey, TimePoint>> ended_;  // oldest first
  std::vector<WorkloadMerge> merges_;
};

}  // namespace wavemeter::workloads
