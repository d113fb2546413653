#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "collector/sources/presence/context.h"
#include "collector/sources/probes/queue_probe.h"
#include "collector/sources/queues/queue_progress.h"
#include "collector/sources/rings/queue_search.h"

namespace wavemeter::activity {

// The ROCm queues of this node. KFD's sysfs says which exist. The probe, or else a search, adds their addresses, and a
// queue that lacks them is opaque: its owner may be active at any time.
class QueueTracker {
 public:
  explicit QueueTracker(Context& context) : context_(context) {}

  // The probe is null without eBPF, and must last until the next call.
  void set_means(QueueProbe* probe, bool reads_memory);

  void handle(const QueueEvent& event);
  void handle(const QueueCreation& creation);
  // Brings the table into line with sysfs, and with the list of devices.
  Result<> scan(TimePoint now);
  // Looks for the opaque queues that are due.
  void search(TimePoint now);
  // Queues may have come and gone unseen in that time.
  void note_blindness(Interval when);

  // Reads the queues that cannot wait, or all. The others will be read again within `usual_period`.
  void sweep(TimePoint now, bool all, Duration usual_period);
  TimePoint next_urgent_read() const { return next_urgent_read_; }
  // Owners that the last sweep found gone. Their last events are to be handled before they are dropped.
  bool found_owners_gone() const { return found_owners_gone_; }
  void drop_gone_owners(TimePoint now);

  TimePoint last_change() const { return last_change_; }
  // Rises when a queue comes or goes.
  uint64_t version() const { return version_; }
  void describe(ActivitySnapshot& out) const;

 private:
  struct Reading {
    QueuePlace place;
    bool announced;  // by the probe; after a search, it may be the place of a queue like this one
    RingReader ring;
    QueueProgress progress;
    TimePoint deadline;  // a later read is late
  };
  struct Queue {
    ListedQueue listed;
    std::optional<Reading> reading;
    TimePoint doubt_from;  // while it is opaque
    TimePoint event_due;   // its addresses may still be on their way
    StayPtr stay;          // null while its GPU is unknown
    bool has_wave32 = false;
    bool is_recorded = false;  // the observer wants it read often
    bool is_swift = false;
    std::optional<TimePoint> unlisted_at;
    uint64_t opened_at_version = 0;

    // It has left sysfs. True while the probe may yet report its last indices.
    bool awaits_last_event(TimePoint now);
    void add_opaque_time(TimePoint until);
  };
  // Start time and exec count, which tell a process from an earlier one with its pid.
  using Incarnation = std::pair<uint64_t, uint64_t>;
  struct Process {
    Incarnation incarnation;                 // of the owner of its announced queues
    TenantPtr tenant;                        // from its first queue on
    std::unique_ptr<RingOwner> owner;        // from its first read on
    uint64_t inode = 0;                      // of its directory; 0 until a scan
    bool ignored = false;                    // the sampler, or a process that has ended while KFD still lists it
    TimePoint next_read = TimePoint::max();  // where it cannot wait for the next sweep of all
    TimePoint next_search;
    Duration search_pause{};
    std::map<int32_t, Queue> queues;
    std::map<DeviceId, StayPtr> stays;
  };

  // A probe's event has the queue's number, but not its context.
  std::optional<int32_t> created_id(QueueKey key, uint32_t gpu_id);
  std::optional<int32_t> destroyed_id(QueueKey key) const;
  void note_unconfirmed(uint32_t gpu_id, TimePoint created);
  Queue* open(int32_t pid, int32_t queue_id, ListedQueue listed, TimePoint since);
  void close(int32_t pid, int32_t queue_id, TimePoint time);
  void close_all(int32_t pid, TimePoint time);
  void scan_queues(int32_t pid, TimePoint now);
  void update_stays(int32_t pid, TimePoint since, TimePoint now);

  // Null where its memory is not to be read, or cannot be.
  RingOwner* owner_of(Process& process);
  void follow(Process& process, Queue& queue, const QueuePlace& place, bool announced, TimePoint now);
  static void lose_place(Queue& queue, TimePoint now);
  void search_process(Process& process, TimePoint now);
  void read_process(Process& process, TimePoint now, Duration usual_period);
  // False if the queue's indices could not be read.
  bool read_queue(RingOwner& owner, Queue& queue, TimePoint sweep_time);
  Frontier apply(RingOwner& owner, Queue& queue, IndexPair indices, TimePoint time);

  Context& context_;
  QueueProbe* probe_ = nullptr;
  bool reads_memory_ = false;
  std::map<int32_t, Process> processes_;  // by KFD's pid
  std::unique_ptr<RingCommons> rings_ = std::make_unique<RingCommons>();
  CpuBudget search_budget_{0.01, std::chrono::seconds(2)};
  std::optional<TimePoint> last_scan_;
  TimePoint last_change_;
  TimePoint next_urgent_read_ = TimePoint::max();
  bool found_owners_gone_ = false;
  uint64_t version_ = 0;
  ReadCounts read_counts_;
  uint64_t found_ = 0;
  uint64_t unmatched_ = 0;

  // Scratch, kept so that polling does not allocate.
  std::vector<NumberedEntry> listed_processes_;
  std::vector<NumberedEntry> listed_queues_;
  std::vector<DeviceId> contested_;
};

}  // namespace wavemeter::activity
