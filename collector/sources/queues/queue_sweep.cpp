// The part of QueueTracker that reads the queues' indices.
#include <algorithm>

#include "collector/sources/queues/queue_tracker.h"

namespace wavemeter::activity {
namespace {

constexpr Duration kLateBy = std::chrono::milliseconds(40);

}  // namespace

void QueueTracker::sweep(TimePoint now, bool all, Duration lone_period) {
  reads_.clear();
  due_.clear();
  for (auto& [pid, process] : processes_) {
    for (auto& [id, queue] : process.queues) {
      if (!queue.stay || !queue.listed.compute || !(all || queue.on_shared)) continue;
      if (queue.reading) {
        reads_.push_back(queue.reading->target);
        due_.push_back(&queue);
      } else if (now > queue.event_due) {
        queue.stay->add_doubt({std::exchange(queue.doubt_from, now), now});
      }
    }
  }
  if (reads_.empty()) return;
  reader_->read(reads_);
  for (size_t i = 0; i < reads_.size(); ++i) {
    apply(reads_[i], *due_[i], due_[i]->on_shared ? kSharedPeriod : lone_period);
  }
}

bool QueueTracker::found_owners_gone() const {
  return std::ranges::any_of(reads_, [](const IndexRead& read) { return read.outcome == kReadOwnerGone; });
}

void QueueTracker::drop_gone_owners(TimePoint now) {
  for (const IndexRead& read : reads_) {
    // Those events may have come from a successor under the same pid.
    if (read.outcome != kReadOwnerGone || processes_[read.pid].incarnation != incarnation_of(read)) continue;
    close_all(read.pid, now);
    processes_[read.pid].ignored = true;
  }
}

void QueueTracker::apply(const IndexRead& read, Queue& queue, Duration period) {
  Reading& reading = *queue.reading;
  if (read.outcome == kReadFailed) {
    ++read_counts_.failed;
    reading.progress.observe_failure(Clock::now(), *queue.stay);
    reading.deadline = {};
  } else if (read.outcome == kReadOk) {
    const TimePoint time = from_probe_time(read.time_ns);
    const bool late = time > reading.deadline;
    ++(late ? read_counts_.late : read_counts_.ok);
    if (reading.progress.observe(time, read.values, late, *queue.stay)) last_change_ = time;
    reading.deadline = time + period + kLateBy;
  }
}

void QueueTracker::update_sharing() {
  context_.stays.list_shared(shared_);
  has_shared_queues_ = false;
  for (auto& [pid, process] : processes_) {
    for (auto& [id, queue] : process.queues) {
      queue.on_shared = queue.stay && std::ranges::binary_search(shared_, queue.stay->device());
      has_shared_queues_ |= queue.on_shared && queue.reading;
    }
  }
}

}  // namespace wavemeter::activity
