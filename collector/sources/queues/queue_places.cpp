// The part of QueueTracker that learns where queues lie in their owners' memory.
#include <algorithm>

#include "base/clocks.h"
#include "collector/sources/queues/queue_tracker.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstReadDelay = 1s;
constexpr Duration kShortestSearchPause = 1s;
constexpr Duration kLongestSearchPause = 10min;
// A packet that waits is remembered in 16 bytes. These are 64 of HIP's rings.
constexpr uint64_t kMostSlotsOfAProcess = uint64_t{1} << 20;

}  // namespace

void QueueTracker::set_means(QueueProbe* probe, bool reads_memory) {
  probe_ = probe;
  reads_memory_ = reads_memory;
  for (auto& [pid, process] : processes_) {
    for (auto& [id, queue] : process.queues) {
      if (queue.reading) lose_place(queue, Clock::now());
    }
    process.owner.reset();
    process.next_search = {};
  }
}

RingOwner* QueueTracker::owner_of(Process& process) {
  if (!reads_memory_ || !process.tenant || !process.tenant->verified) return nullptr;
  if (!process.owner) {
    process.owner = std::make_unique<RingOwner>(RingOwner{.memory = {context_.procfs.root(), process.tenant->key}});
  }
  return process.owner->memory.check() == TenantMemory::State::kRefused ? nullptr : process.owner.get();
}

void QueueTracker::follow(Process& process, Queue& queue, const QueuePlace& place, bool announced, TimePoint now) {
  if (owner_of(process) == nullptr) return;
  uint64_t slots = queue.listed.ring_bytes / sizeof(Packet);
  for (const auto& [id, other] : process.queues) slots += other.reading ? other.reading->ring.slots() : 0;
  queue.reading = {.place = place,
                   .announced = announced,
                   .ring = {place.ring, slots <= kMostSlotsOfAProcess ? queue.listed.ring_bytes : 0, announced},
                   .progress = announced ? QueueProgress::created_at(now) : QueueProgress::found_at(now),
                   .deadline = now + kFirstReadDelay};
  last_change_ = std::max(last_change_, now);
}

void QueueTracker::lose_place(Queue& queue, TimePoint now) {
  if (queue.stay) queue.reading->progress.observe_failure(now, *queue.stay);
  queue.reading.reset();
  queue.doubt_from = now;
}

void QueueTracker::search(TimePoint now) {
  for (auto& [pid, process] : processes_) {
    if (now < process.next_search || !search_budget_.allows(now)) continue;
    const size_t found_before = found_;
    search_process(process, now);
    if (found_ != found_before) update_stays(pid, now, now);
  }
}

void QueueTracker::search_process(Process& process, TimePoint now) {
  std::vector<Queue*> opaque;
  std::vector<SoughtQueue> sought;
  std::vector<uint64_t> known;
  process.next_search = TimePoint::max();
  for (auto& [id, queue] : process.queues) {
    if (queue.reading) {
      known.push_back(queue.reading->place.write_index);
    } else if (now <= queue.event_due) {
      process.next_search = queue.event_due;
      return;
    } else if (queue.listed.compute) {
      opaque.push_back(&queue);
      sought.push_back({queue.listed.gpu_id, queue.listed.ring_bytes});
    }
  }
  if (opaque.empty()) return;
  process.search_pause = std::clamp(process.search_pause * 4, kShortestSearchPause, kLongestSearchPause);
  process.next_search = now + process.search_pause;
  RingOwner* const owner = owner_of(process);
  if (owner == nullptr) return;
  const Duration began = thread_cpu_time();
  search_queues(owner->memory, sought, known);
  search_budget_.spend(thread_cpu_time() - began);
  for (size_t at = 0; at < opaque.size(); ++at) {
    const std::optional<QueuePlace>& place = sought[at].place;
    if (!place) continue;
    // One that is older than the first scan was not missed: nothing was counted before it.
    if (opaque[at]->doubt_from != TimePoint{}) opaque[at]->add_opaque_time(now);
    follow(process, *opaque[at], *place, /*announced=*/false, now);
    ++found_;
    ++version_;
  }
}

}  // namespace wavemeter::activity
