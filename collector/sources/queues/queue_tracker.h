#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "collector/sources/presence/context.h"
#include "collector/sources/probes/index_reader.h"
#include "collector/sources/probes/queue_probe.h"
#include "collector/sources/queues/queue_cache.h"
#include "collector/sources/queues/queue_progress.h"

namespace wavemeter::activity {

// The ROCm queues of this node. KFD's sysfs says which exist. The probe adds their addresses, and a queue that lacks
// them is opaque: its owner may be active at any time.
class QueueTracker {
 public:
  static constexpr Duration kSharedPeriod = std::chrono::milliseconds(10);

  explicit QueueTracker(Context& context) : context_(context) {}

  // Null without eBPF. They must last until the next call.
  void set_probes(QueueProbe* probe, IndexReader* reader);
  void restore(const std::vector<KnownQueue>& queues, TimePoint now);

  void handle(const QueueEvent& event);
  void handle(const QueueCreation& creation);
  // Brings the table into line with sysfs, and with the list of devices.
  Result<> scan(TimePoint now);

  // Reads the queues of shared devices, or all. The others will be read again within `lone_period`.
  void sweep(TimePoint now, bool all, Duration lone_period);
  // Owners that the last sweep found gone. Their last events are to be handled before they are dropped.
  bool found_owners_gone() const;
  void drop_gone_owners(TimePoint now);

  void update_sharing();
  bool has_shared_queues() const { return has_shared_queues_; }
  TimePoint last_change() const { return last_change_; }
  // Rises when a queue comes or goes.
  uint64_t version() const { return version_; }
  std::vector<KnownQueue> known_queues() const;
  void describe(ActivitySnapshot& out) const;

 private:
  struct Reading {
    IndexRead target;
    QueueProgress progress;
    TimePoint deadline;  // a later read is late
  };
  struct Queue {
    ListedQueue listed;
    std::optional<Reading> reading;
    TimePoint doubt_from;  // while it is opaque
    TimePoint event_due;   // its addresses may still be on their way
    StayPtr stay;          // null while its GPU is unknown
    bool on_shared = false;
    std::optional<TimePoint> unlisted_at;
    uint64_t opened_at_version = 0;

    // It has left sysfs. True while the probe may yet report its last indices.
    bool awaits_last_event(TimePoint now);
  };
  // Start time and exec count, which tell a process from an earlier one with its pid.
  using Incarnation = std::pair<uint64_t, uint64_t>;
  static Incarnation incarnation_of(const auto& owner) { return {owner.start_ns, owner.exec_id}; }
  struct Process {
    Incarnation incarnation;  // of the owner of its readable queues
    TenantPtr tenant;         // from its first queue on
    uint64_t inode = 0;       // of its directory; 0 until a scan
    bool ignored = false;     // the sampler, or a process that has ended while KFD still lists it
    std::map<int32_t, Queue> queues;
    std::map<DeviceId, StayPtr> stays;
  };

  // A probe's event has the queue's number, but not its context.
  std::optional<int32_t> created_id(QueueKey key, uint32_t gpu_id);
  std::optional<int32_t> destroyed_id(QueueKey key) const;
  Queue* open(int32_t pid, int32_t queue_id, ListedQueue listed, TimePoint since);
  void follow(int32_t queue_id, Queue& queue, const IndexRead& target, QueueProgress progress, TimePoint now);
  void close(int32_t pid, int32_t queue_id, TimePoint time);
  void close_all(int32_t pid, TimePoint time);
  void scan_queues(int32_t pid, TimePoint now);
  void update_stays(int32_t pid, TimePoint since, TimePoint now);
  void apply(const IndexRead& read, Queue& queue, Duration period);

  Context& context_;
  QueueProbe* probe_ = nullptr;
  IndexReader* reader_ = nullptr;
  std::map<int32_t, Process> processes_;  // by KFD's pid
  std::optional<TimePoint> last_scan_;
  TimePoint last_change_;
  bool has_shared_queues_ = false;
  uint64_t version_ = 0;
  ReadCounts read_counts_;
  uint64_t restored_ = 0;
  uint64_t unmatched_ = 0;

  // Scratch, kept so that polling does not allocate.
  std::vector<NumberedEntry> listed_processes_;
  std::vector<NumberedEntry> listed_queues_;
  std::vector<IndexRead> reads_;
  std::vector<Queue*> due_;
  std::vector<DeviceId> shared_;
};

}  // namespace wavemeter::activity
