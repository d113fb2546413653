#include "exporter/cli/record/window_cutter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavemeter::recording {
namespace {

constexpr double kInstant = 1e-6;
constexpr double kLeastMisfit = 1e-3;
// A recorder that is killed loses at most this many seconds.
constexpr double kLongestHold = 1.5;
// Windows stop while a GPU hangs, and a user may ask for long ones.
constexpr size_t kMostPending = 100'000;
constexpr double kLongestWait = 3;

double to_microsecond(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Row rounded(Row row) {
  for (ByReadIndex* times : {&row.seconds, &row.first, &row.last})
    std::ranges::transform(*times, times->begin(), to_microsecond);
  for (double& waves : row.ran) waves = std::round(waves * 100) / 100;
  return row;
}

}  // namespace

void WindowCutter::add_read(const QueueRead& read) {
  const auto known = queues_.find(read.queue);
  const bool was_working = known != queues_.end();
  if (!was_working && !read.working && read.passed.empty() && read.unread == 0) return;
  Queue queue = was_working ? known->second
                            : Queue{.since = std::midpoint(read.previous, read.time), .saw_start = read.previous > 0};
  if (read.unread > 0) {
    add({.from = queue.since,
         .to = read.time,
         .unread = read.recorded ? static_cast<double>(read.unread) : 0,
         .rough = true});
    queue = {.since = read.time, .saw_start = false};
  }
  if (!read.passed.empty() || !read.working) add_passed(read, queue);
  add({.from = read.previous, .to = read.time, .period = read.time - read.previous});
  if (!read.working) return void(queues_.erase(read.queue));

  queue.running[kAtCompletion] = read.next;
  if (queue.running[kAtCompletion].waves + queue.running[kAtLaunch].waves == 0) queue.since = read.time;
  queues_[read.queue] = queue;
  // Time is sampled: whatever runs at a read has all of it since the last.
  for (const ReadIndex index : kReadIndices) {
    if (queue.running[index].waves == 0) continue;
    Row row{.kernel = queue.running[index].kernel};
    row.seconds[index] = read.time - std::max(read.previous, 0.0);
    add({read.previous, read.time, row});
  }
}

// The read index is taken to have moved at even steps between the two reads.
void WindowCutter::add_passed(const QueueRead& read, Queue& queue) {
  const double launches = std::accumulate(read.launches.begin(), read.launches.end(), 0.0);
  const double step = (read.time - read.previous) / (std::max(launches, 1.0) + 1);
  const double first_move = read.previous + step;
  const double last_move = read.time - step;
  if (read.passed.empty()) queue.running[kAtCompletion] = {};
  add_running(queue, first_move, !queue.saw_start);

  // One dispatch is not among those that ran in between: that which ran before, or that which runs on.
  const std::array apart = {queue.running[kAtCompletion], read.working && launches > 0 ? read.last : KernelWaves{}};
  for (size_t at = 0; at < read.passed.size(); ++at) {
    const auto [kernel, waves] = read.passed[at];
    Row row{.kernel = kernel, .launches = static_cast<double>(read.launches[at]), .waves = waves};
    for (const ReadIndex index : kReadIndices) {
      row.ran[index] = std::max(waves - (apart[index].kernel == kernel ? apart[index].waves : 0), 0.0);
    }
    add({first_move, last_move, row});
  }
  queue = {.running = {KernelWaves{}, apart[kAtLaunch]}, .since = last_move};
}

void WindowCutter::add_running(const Queue& queue, double until, bool rough) {
  for (const ReadIndex index : kReadIndices) {
    if (queue.running[index].waves == 0) continue;
    Row row{.kernel = queue.running[index].kernel};
    row.ran[index] = queue.running[index].waves;
    add({.from = queue.since, .to = until, .row = row, .rough = rough});
  }
}

void WindowCutter::add(Piece piece) {
  piece.to = std::max(piece.to, released_until_ + kInstant);
  piece.from = std::clamp(piece.from, 0.0, piece.to - kInstant / 2);
  for (auto held = held_.rbegin(); held != held_.rend() && held->window.end > piece.from; ++held) apply(piece, *held);
  if (piece.to > cut_until_) pending_.push_back(piece);
  if (pending_.size() > kMostPending) catch_up(piece.to);
}

void WindowCutter::apply(const Piece& piece, Held& held) {
  Window& window = held.window;
  const double from = std::max(piece.from, window.begin);
  const double to = std::min(piece.to, window.end);
  if (to <= from) return;
  const bool holds_end = piece.to <= window.end;
  window.rough |= piece.rough;
  window.unread += holds_end ? piece.unread : 0;
  held.period_sum += piece.period * (to - from);
  held.period_weight += piece.period > 0 ? to - from : 0;
  if (!piece.row) return;

  const Row& part = *piece.row;
  const bool has_room = held.rows.size() < kMostRows || held.rows.contains(part.kernel);
  Row& row = held.rows[has_room ? part.kernel : (part.kernel & kNeighbourBit) | kPooled];
  row.launches += holds_end ? part.launches : 0;
  row.waves += holds_end ? part.waves : 0;
  const double fraction = (to - from) / (piece.to - piece.from);
  for (const ReadIndex index : kReadIndices) {
    row.seconds[index] += fraction * part.seconds[index];
    if (part.ran[index] == 0) continue;
    row.first[index] = row.ran[index] > 0 ? std::min(row.first[index], from - window.begin) : from - window.begin;
    row.last[index] = std::max(row.last[index], to - window.begin);
    row.ran[index] += fraction * part.ran[index];
  }
}

void WindowCutter::add_window(Window window) {
  if (window.end <= cut_until_) return;
  window.rough = std::abs(window.begin - cut_until_) > kLeastMisfit;
  window.gpu = gpu_;
  window.begin = std::exchange(cut_until_, window.end);
  Held& held = held_.emplace_back(Held{std::move(window)});
  for (const Piece& piece : pending_) apply(piece, held);
  std::erase_if(pending_, [this](const Piece& piece) { return piece.to <= cut_until_; });
}

// With a window that has no events.
void WindowCutter::catch_up(double now) {
  for (const Piece& piece : pending_) now = std::max(now, piece.to);
  add_window({.begin = cut_until_, .end = now});
}

void WindowCutter::take_due(double now, std::vector<Entry>& out) {
  if (!pending_.empty() && now - cut_until_ > kLongestWait) catch_up(now);
  while (!held_.empty()) {
    const double end = held_.front().window.end;
    const auto runs_on = [end](const auto& entry) { return entry.second.since < end; };
    const bool is_complete = held_.size() > 1 && std::ranges::none_of(queues_, runs_on);
    if (!is_complete && now - end < kLongestHold) return;
    release_oldest(now, out);
  }
}

void WindowCutter::take_all(double now, std::vector<Entry>& out) {
  if (!pending_.empty()) catch_up(now);
  while (!held_.empty()) release_oldest(now, out);
}

void WindowCutter::release_oldest(double now, std::vector<Entry>& out) {
  Held& held = held_.front();
  // A dispatch that still runs is taken to be half done.
  for (const auto& [id, queue] : queues_) {
    for (const ReadIndex index : kReadIndices) {
      if (queue.running[index].waves == 0) continue;
      Row row{.kernel = queue.running[index].kernel};
      row.ran[index] = queue.running[index].waves / 2;
      apply({.from = queue.since, .to = now, .row = row, .rough = true}, held);
    }
  }
  Window& window = held.window;
  released_until_ = window.end;
  for (const auto& [kernel, row] : held.rows) {
    auto& rows = (kernel & kNeighbourBit) != 0 ? window.neighbours : window.kernels;
    rows.emplace_back(rounded(row)).kernel = kernel & ~kNeighbourBit;
  }
  window.period = held.period_weight > 0 ? held.period_sum / held.period_weight : 0;
  for (double* time : {&window.begin, &window.end, &window.period, &window.counted}) *time = to_microsecond(*time);
  if (!window.kernels.empty() || window.unread > 0) out.emplace_back(std::move(window));
  held_.pop_front();
}

}  // namespace wavemeter::recording
