#include "collector/sources/counters/verdicts.h"

#include <algorithm>

namespace wavemeter::counters {
namespace {

using namespace std::chrono_literals;

// One window proves nothing: work may have been submitted just before its end.
constexpr uint32_t kStillWindows = 2;
constexpr Duration kStillTime = 200ms;
constexpr Duration kStillTimeOnceProven = 5s;

// A kernel that runs for ever launches no waves.
bool counts_launches(const pm4::Event& event) { return event.name == "sq_waves" || event.name == "sqg_waves"; }

}  // namespace

QueueLoad queue_load_of(const WindowActivity& activity) {
  // Packets that only wait make no span.
  if (std::ranges::any_of(activity.spans,
                          [&](const ActiveSpan& span) { return activity.uses[span.use].packets > 0; })) {
    return QueueLoad::kSubmitted;
  }
  // A DRM job proves nothing: video and copies run no shader.
  const auto is_of_a_queue = [&](const ActiveSpan& span) {
    const ProcessUse& use = activity.uses[span.use];
    return use.packets_known && use.jobs == 0;
  };
  return std::ranges::any_of(activity.spans, is_of_a_queue) ? QueueLoad::kPending : QueueLoad::kNone;
}

bool is_idle(const WindowActivity& activity) {
  return activity.spans.empty() && std::ranges::none_of(activity.uses, [](const ProcessUse& use) {
           return use.doubtful || use.packets > 0 || use.jobs > 0 || use.fringe > Duration::zero();
         });
}

Verdicts::Entry& Verdicts::entry_of(const pm4::Event& event) {
  Entry& entry = entries_[event.name];
  if (entry.totals.event != event) entry.totals.event = event;
  return entry;
}

void Verdicts::collect_readings(const PendingWindow& window, bool has_older_queues) {
  readings_.clear();
  if (!window.pass) return;
  for (size_t index = 0; index < window.pass->events.size(); ++index) {
    const PlannedEvent& planned = window.pass->events[index];
    if (!planned.counts_with(window.clock_gated) || (has_older_queues && planned.may_miss_older_queues)) continue;
    const EventCounts& counts = window.counts[index];
    Entry& entry = entry_of(planned.event);
    if (window.saturated[index]) {
      ++entry.totals.dropped;
      continue;
    }
    readings_.push_back({&entry, &counts, std::ranges::any_of(counts.values, [](uint64_t each) { return each != 0; })});
  }
}

std::optional<bool> Verdicts::moved(std::initializer_list<std::string_view> events) const {
  std::optional<bool> any;
  for (const Reading& reading : readings_) {
    if (std::ranges::find(events, reading.entry->totals.event.name) == events.end()) continue;
    if (reading.moved || !reading.entry->totals.stuck) any = any.value_or(false) || reading.moved;
  }
  return any;
}

void Verdicts::judge(const Reading& reading, bool loaded, Duration counted) {
  Entry& entry = *reading.entry;
  if (reading.moved) {
    entry.has_moved = true;
    entry.still_windows = 0;
    entry.still_time = {};
    entry.totals.stuck = false;
  } else if (loaded && entry.totals.event.must_move_under_load) {
    entry.still_time += counted;
    entry.totals.stuck = ++entry.still_windows >= kStillWindows &&
                         entry.still_time >= (entry.has_moved ? kStillTimeOnceProven : kStillTime);
  }
}

bool Verdicts::is_block_stuck(const std::string& block) const {
  return std::ranges::any_of(entries_, [&](const auto& named) {
    const EventTotals& totals = named.second.totals;
    return totals.stuck && totals.event.must_move_under_load && totals.event.block == block;
  });
}

CounterWindow Verdicts::add(const PendingWindow& window, QueueLoad queues, bool has_older_queues) {
  collect_readings(window, has_older_queues);
  const bool shaders_ran = moved({"sq_busy_cycles", "sq_busy_cu_cycles", "sq_wave_cycles"}).value_or(false);
  const bool loaded = queues == QueueLoad::kSubmitted || shaders_ran || moved({"sq_waves"}).value_or(false);
  for (const Reading& reading : readings_) {
    const bool excused = counts_launches(reading.entry->totals.event) && shaders_ran;
    // A few long kernels would otherwise hide a block that has never counted.
    const bool suspect = queues == QueueLoad::kPending && !reading.entry->has_moved;
    judge(reading, (loaded || suspect) && !excused, window.counted);
  }

  believed_.clear();
  for (const Reading& reading : readings_) {
    Entry& entry = *reading.entry;
    // An event that may rightly stay at zero cannot be judged alone, so it follows its block.
    if (!entry.totals.event.must_move_under_load && !entry.has_moved) {
      entry.totals.stuck = is_block_stuck(entry.totals.event.block);
    }
    entry.totals.published = !entry.totals.stuck && (entry.has_moved || !entry.needs_proof);
    if (entry.totals.published) believed_.push_back(reading.counts);
  }
  return {.begin = window.begin,
          .end = window.end,
          .events = believed_,
          .loaded = moved({"sq_waves", "sq_busy_cycles", "sq_busy_cu_cycles", "sq_wave_cycles"}),
          .counted = window.counted};
}

EventTotals Verdicts::of(const pm4::Event& event) const {
  const auto found = entries_.find(event.name);
  EventTotals totals = found != entries_.end() ? found->second.totals : EventTotals{};
  totals.event = event;
  return totals;
}

bool Verdicts::has_seen_load() const {
  return std::ranges::any_of(
      entries_, [](const auto& named) { return named.second.has_moved && named.second.totals.event.block == "SQ"; });
}

bool Verdicts::is_stuck(const pm4::Event& event) const {
  const auto found = entries_.find(event.name);
  return found != entries_.end() && found->second.totals.stuck;
}

}  // namespace wavemeter::counters
