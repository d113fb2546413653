// Keeps the table of queues. queue_places.cpp finds them in memory, and queue_sweep.cpp reads them.
#include "collector/sources/queues/queue_tracker.h"

#include <algorithm>
#include <cerrno>

namespace wavemeter::activity {
namespace {

// Sysfs lists a queue just before the call that creates it returns.
constexpr Duration kEventDelay = std::chrono::milliseconds(100);
// It drops a queue just before the call that destroys it returns, and the driver may yet wait for the GPU in between.
constexpr Duration kLastEventDelay = std::chrono::milliseconds(500);
// A queue that was gone by the time of its event cannot have worked for longer than the event took.
constexpr Duration kLongestUnseenLife = std::chrono::milliseconds(500);

}  // namespace

bool QueueTracker::Queue::awaits_last_event(TimePoint now) {
  if (!unlisted_at) unlisted_at = now;
  return reading && reading->announced && now - *unlisted_at < kLastEventDelay;
}

void QueueTracker::Queue::add_opaque_time(TimePoint until) {
  if (!stay || !listed.compute || until <= event_due) return;
  const Interval opaque{std::exchange(doubt_from, until), until};
  stay->add_doubt(opaque);
  stay->add_unread(opaque, PacketVerdict::kUnreadable);
}

// Of the queues that fit, the oldest that is still unannounced.
std::optional<int32_t> QueueTracker::created_id(QueueKey key, uint32_t gpu_id) {
  if (!context_.kfd.list_queues(key.pid, listed_queues_)) return std::nullopt;
  const auto process = processes_.find(key.pid);
  const auto rank = [&](const NumberedEntry& entry) {
    enum { kUnannounced, kOpaque, kFollowed };
    if (process == processes_.end()) return std::pair(kUnannounced, entry.inode);
    const auto known = process->second.queues.find(entry.number);
    if (known == process->second.queues.end() || known->second.listed.inode != entry.inode) {
      return std::pair(kUnannounced, entry.inode);
    }
    if (known->second.reading && known->second.reading->announced) return std::pair(kFollowed, entry.inode);
    return std::pair(known->second.event_due == TimePoint{} ? kOpaque : kUnannounced, entry.inode);
  };
  std::erase_if(listed_queues_, [&](const NumberedEntry& entry) {
    if (number_in_context(entry.number) != key.queue_id) return true;
    const auto listed = context_.kfd.queue(key.pid, entry.number);
    return !listed || listed->gpu_id != gpu_id;
  });
  if (listed_queues_.empty()) return std::nullopt;
  return std::ranges::min(listed_queues_, {}, rank).number;
}

// Of the queues that fit, one that has left sysfs. A queue that still is there was mistaken for a short-lived one.
std::optional<int32_t> QueueTracker::destroyed_id(QueueKey key) const {
  const auto process = processes_.find(key.pid);
  if (process == processes_.end()) return std::nullopt;
  std::optional<int32_t> found;
  for (const auto& [id, queue] : process->second.queues) {
    if (number_in_context(id) != key.queue_id) continue;
    const auto listed = context_.kfd.queue(key.pid, id);
    if (!listed || listed->inode != queue.listed.inode) return id;
    if (!found || queue.opened_at_version > process->second.queues.at(*found).opened_at_version) found = id;
  }
  return found;
}

void QueueTracker::note_unconfirmed(uint32_t gpu_id, TimePoint created) {
  ++unmatched_;
  const auto device = context_.devices.by_gpu_id(gpu_id);
  const Interval life{created, Clock::now()};
  if (device && life.length() > kLongestUnseenLife) context_.stays.add_stranger(*device, life);
}

void QueueTracker::note_blindness(Interval when) {
  for (const Device& device : context_.devices.all()) context_.stays.add_stranger(device.id, when);
}

void QueueTracker::handle(const QueueCreation& creation) {
  const QueueKey key = creation.event.key;
  const TimePoint time = from_probe_time(creation.event.time_ns);
  // A tenant can change the ioctl's argument under the probe, but not what KFD lists.
  const auto queue_id = created_id(key, creation.gpu_id);
  const auto listed = queue_id ? context_.kfd.queue(key.pid, *queue_id) : std::nullopt;
  if (!queue_id || !listed || listed->gpu_id != creation.gpu_id) {
    return note_unconfirmed(creation.gpu_id, time);
  }
  const ProcessRecord& owner = creation.process;
  Process& process = processes_[key.pid];
  process.ignored = context_.tenants.is_any_sampler(owner.local_pid);
  const TenantPtr tenant = process.ignored ? nullptr : context_.tenants.seen_by_probe(owner);
  const Incarnation incarnation{owner.start_ns, owner.exec_id};
  const bool replaced = process.incarnation != Incarnation{} && process.incarnation != incarnation;
  if (replaced || tenant != process.tenant) close_all(key.pid, time);
  process.tenant = tenant;
  process.incarnation = incarnation;
  process.inode = 0;  // after an exec, KFD has made the directory anew
  Queue* queue = open(key.pid, *queue_id, *listed, time);
  if (queue != nullptr && listed->compute && creation.is_aql != 0) {
    const IndexPair indices = creation.event.indices;
    follow(process, *queue, {indices.write, indices.read, creation.ring_address}, /*announced=*/true, time);
    // The probe then reports its last indices with its destruction.
    if (queue->reading && !probe_->follow({key.pid, static_cast<uint32_t>(*queue_id)}, indices)) queue->reading.reset();
  }
  update_stays(key.pid, time, time);
}

void QueueTracker::handle(const QueueEvent& event) {
  const auto queue_id = destroyed_id(event.key);
  if (!queue_id) return;
  const TimePoint time = from_probe_time(event.time_ns);
  // The probe reads the last indices of the primary context's queue with that number.
  const bool has_indices = event.has_indices != 0 && std::cmp_equal(*queue_id, event.key.queue_id);
  Process& process = processes_[event.key.pid];
  if (Queue& queue = process.queues.at(*queue_id); queue.reading && queue.stay && has_indices) {
    apply(*process.owner, queue, event.indices, time);
    queue.reading->deadline = TimePoint::max();
  }
  close(event.key.pid, *queue_id, time);
  update_stays(event.key.pid, time, time);
}

Result<> QueueTracker::scan(TimePoint now) {
  Result<> listing = context_.kfd.list_processes(listed_processes_);
  // Without the directory there is no driver, and so no queue. After any other failure nothing is known.
  if (!listing && listing.error().code != ENOENT) return listing;
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto process = next++;
    const NumberedEntry* entry = find_numbered(listed_processes_, process->first);
    if (entry != nullptr && (process->second.inode == 0 || process->second.inode == entry->inode)) continue;
    const auto awaited = [&](auto& queue) { return queue.second.awaits_last_event(now); };
    if (entry == nullptr && std::ranges::count_if(process->second.queues, awaited) > 0) continue;
    close_all(process->first, now);
    processes_.erase(process);
  }
  for (const NumberedEntry& entry : listed_processes_) {
    Process& process = processes_[entry.number];
    const bool is_new = std::exchange(process.inode, entry.inode) != entry.inode;
    const Tenants& tenants = context_.tenants;
    if (!process.ignored && (is_new ? tenants.is_any_sampler(entry.number) : tenants.is_sampler(entry.number))) {
      close_all(entry.number, now);
      process.ignored = true;
    }
    if (!process.ignored) scan_queues(entry.number, now);
  }
  last_scan_ = now;
  return listing;
}

void QueueTracker::scan_queues(int32_t pid, TimePoint now) {
  if (const auto listing = context_.kfd.list_queues(pid, listed_queues_); !listing && listing.error().code != ENOENT) {
    return;
  }
  auto& queues = processes_[pid].queues;
  for (auto next = queues.begin(); next != queues.end();) {
    auto& [id, queue] = *next++;
    const NumberedEntry* entry = find_numbered(listed_queues_, id);
    const bool listed = entry != nullptr && entry->inode == queue.listed.inode;
    if (!listed && !queue.awaits_last_event(now)) close(pid, id, now);
  }
  // A queue that the probe should have announced is given time for that; any other may be as old as the last scan.
  const bool announced = probe_ != nullptr && last_scan_;
  const TimePoint since = announced ? now : last_scan_.value_or(TimePoint{});
  for (const NumberedEntry& entry : listed_queues_) {
    if (queues.contains(entry.number)) continue;
    auto listed = context_.kfd.queue(pid, entry.number);
    if (!listed) continue;
    listed->inode = entry.inode;
    if (Queue* queue = open(pid, entry.number, *listed, since); queue != nullptr && announced) {
      queue->event_due = now + kEventDelay;
    }
  }
  update_stays(pid, since, now);
}

QueueTracker::Queue* QueueTracker::open(int32_t pid, int32_t queue_id, ListedQueue listed, TimePoint since) {
  Process& process = processes_[pid];
  if (process.ignored) return nullptr;
  if (!process.tenant) process.tenant = context_.tenants.named_by_kernel(pid, context_.kfd.device_number());
  close(pid, queue_id, since);
  ++version_;
  process.next_search = {};
  process.search_pause = {};
  if (context_.observer) next_urgent_read_ = process.next_read = {};
  return &(process.queues[queue_id] = {.listed = listed, .doubt_from = since, .opened_at_version = version_});
}

void QueueTracker::close(int32_t pid, int32_t queue_id, TimePoint time) {
  Process& process = processes_[pid];
  const auto removed = process.queues.extract(queue_id);
  if (!removed) return;
  ++version_;
  Queue& queue = removed.mapped();
  if (!queue.reading) return queue.add_opaque_time(time);
  if (queue.stay) {
    queue.reading->progress.observe_end(time, time > queue.reading->deadline, *queue.stay);
    queue.stay->add_frontier(time, queue.reading->ring.last_frontier());
    if (context_.observer) {
      context_.observer->on_queue({.process = queue.stay->tenant().key,
                                   .device = queue.stay->device(),
                                   .unread = queue.reading->ring.backlog()});
    }
  }
  if (queue.reading->announced) return probe_->forget({pid, static_cast<uint32_t>(queue_id)});
  // A search cannot tell like queues apart, so the place that is void now may be another one's.
  const bool lives_on = process.owner->memory.check() == TenantMemory::State::kOpen;
  for (auto& [id, other] : process.queues) {
    const bool is_like =
        other.listed.gpu_id == queue.listed.gpu_id && other.listed.ring_bytes == queue.listed.ring_bytes;
    if (lives_on && is_like && other.reading && !other.reading->announced) lose_place(other, time);
  }
  process.next_search = {};
}

void QueueTracker::close_all(int32_t pid, TimePoint time) {
  Process& process = processes_[pid];
  while (!process.queues.empty()) close(pid, process.queues.begin()->first, time);
  update_stays(pid, time, time);
  process.tenant = nullptr;
  process.owner.reset();
}

void QueueTracker::update_stays(int32_t pid, TimePoint since, TimePoint now) {
  Process& process = processes_[pid];
  for (auto& [id, queue] : process.queues) {
    const auto device = context_.devices.by_gpu_id(queue.listed.gpu_id);
    if (device && !process.stays.contains(*device)) {
      process.stays[*device] = context_.stays.arrive(process.tenant, *device, Source::kQueues, since);
      ++version_;
    }
    if (device && !queue.stay) queue.has_wave32 = context_.devices.has_wave32(*device);
    queue.stay = device ? process.stays[*device] : nullptr;
  }
  std::erase_if(process.stays, [&](const auto& entry) {
    std::optional<Holdings> holdings;
    for (const auto& [id, queue] : process.queues) {
      if (queue.stay != entry.second) continue;
      if (!holdings) holdings = {.kfd_pid = pid, .gpu_id = queue.listed.gpu_id};
      holdings->compute_queues += queue.listed.compute ? 1 : 0;
      holdings->readable_queues += queue.reading ? 1 : 0;
    }
    holdings ? entry.second->set_holdings(*holdings) : entry.second->leave(now);
    return !holdings;
  });
}

void QueueTracker::describe(ActivitySnapshot& out) const {
  out.reads = read_counts_;
  out.found_queues = found_;
  out.unmatched_events = unmatched_;
  for (const auto& [pid, process] : processes_) {
    if (process.owner && process.owner->memory.state() == TenantMemory::State::kRefused) ++out.refused_processes;
    for (const auto& [id, queue] : process.queues) {
      if (!queue.stay) {
        ++out.unplaced_queues;
      } else if (queue.listed.compute) {
        ++(queue.reading ? out.known_queues : out.opaque_queues);
      }
    }
  }
}

}  // namespace wavemeter::activity
