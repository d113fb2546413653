#include "exporter/cli/stat/stat_tally.h"

#include <algorithm>

#include "pm4/meanings.h"

namespace wavemeter::cli {
namespace {

// Adds each cell's growth to its row. A cell that is new grew from zero.
void add_growth(const StatCounter& counter, const status::Counts& last, const status::Counts& now,
                std::map<pm4::Location, uint64_t>& sums) {
  std::map<pm4::Location, uint64_t> before;
  for (size_t i = 0; i < std::min(last.cells.size(), last.values.size()); ++i) before[last.cells[i]] = last.values[i];
  for (size_t i = 0; i < std::min(now.cells.size(), now.values.size()); ++i) {
    const auto place = counter.place_of(now.cells[i]);
    if (place) sums[*place] += now.values[i] - std::min(now.values[i], before[now.cells[i]]);
  }
}

}  // namespace

StatTally::StatTally(std::vector<StatCounter> counters, std::shared_ptr<const Family> family,
                     const status::NodeView& start)
    : family_(std::move(family)) {
  for (StatCounter& counter : counters) progress_.push_back({.counter = std::move(counter)});
  add(start);
  take();
  active_seconds_ = estimated_seconds_ = 0;
}

void StatTally::add_device(Progress& progress, const status::NodeView& view) {
  const status::GpuView* gpu = view.find(progress.counter.gpu);
  // The time up to which this GPU's totals are complete.
  const double time = gpu != nullptr && gpu->counting ? gpu->last_read_seconds.value_or(view.monotonic_seconds)
                                                      : view.monotonic_seconds;
  progress.elapsed += time - std::exchange(progress.last_time, time);

  const status::EventView* event = gpu != nullptr ? gpu->find(progress.counter.event) : nullptr;
  if (event == nullptr) return;
  progress.stuck = event->stuck;
  progress.seconds += std::max(0.0, event->seconds - std::exchange(progress.last_seconds, event->seconds));
  if (!event->counts || family_) return;
  add_growth(progress.counter, progress.last_counts, *event->counts, progress.sums);
  progress.last_counts = *event->counts;
}

void StatTally::add_process(const std::string& gpu, const status::ProcessView& process, status::UsageView& last) {
  const status::UsageView& now = process.usage;
  saw_process_ = true;
  active_seconds_ += now.active_seconds - std::exchange(last.active_seconds, now.active_seconds);
  estimated_seconds_ += now.estimated_seconds - std::exchange(last.estimated_seconds, now.estimated_seconds);
  for (const status::Counts& counts : now.counts) {
    auto before = std::ranges::find(last.counts, counts.event, &status::Counts::event);
    if (before == last.counts.end()) before = last.counts.emplace(before);
    for (Progress& each : progress_) {
      if (each.counter.gpu == gpu && each.counter.event == counts.event) {
        add_growth(each.counter, *before, counts, each.sums);
        each.shared += counts.total - std::min(counts.total, before->total);
        each.uncertain += counts.uncertain - std::min(counts.uncertain, before->uncertain);
      }
    }
    *before = counts;
  }
}

void StatTally::add(const status::NodeView& view) {
  for (Progress& progress : progress_) add_device(progress, view);
  std::map<ProcessId, status::UsageView> remaining;
  for (const status::GpuView& gpu : view.gpus) {
    for (const status::ProcessView& process : gpu.processes) {
      const ProcessId id{gpu.name(), process.pid, process.start_ticks};
      if (!processes_.contains(id) && !(family_ && family_->has(process.pid, process.ancestors))) continue;
      add_process(gpu.name(), process, remaining[id] = std::move(processes_[id]));
    }
  }
  processes_ = std::move(remaining);
}

void StatTally::add_rates(const std::string& gpu, figures::Work& work) const {
  for (const Progress& progress : progress_) {
    const StatCounter& counter = progress.counter;
    if (counter.gpu != gpu || counter.filter != pm4::Location()) continue;
    if (progress.stuck) work.absences[counter.event] = "stuck";
    if (progress.stuck || progress.seconds <= 0) continue;
    uint64_t count = 0;
    for (const auto& [place, sum] : progress.sums) count += sum;
    work.add_rate(counter.event, static_cast<double>(count), static_cast<double>(progress.uncertain), progress.seconds);
  }
}

std::vector<StatRow> StatTally::take(const std::set<std::string>& unused) {
  std::vector<StatRow> rows;
  for (Progress& progress : progress_) {
    const StatCounter& counter = progress.counter;
    StatRow row{.gpu = counter.gpu, .label = counter.label, .unit = pm4::unit_of(counter.event)};
    if (!counter.supported) {
      row.absence = "not supported";
    } else if (unused.contains(counter.gpu) && !progress.stuck) {
      row.seconds = progress.elapsed;
      row.counted_ratio = 1;
    } else if (progress.stuck || progress.seconds <= 0) {
      row.absence = progress.stuck ? "stuck" : "not counted";
    } else {
      row.seconds = progress.seconds;
      row.counted_ratio = progress.seconds / std::max(progress.seconds, progress.elapsed);
    }
    for (const pm4::Location& place : counter.places) {
      row.place = place;
      if (row.absence.empty()) row.value = progress.sums[place];
      if (row.value && family_) {
        row.uncertain = static_cast<uint64_t>(__uint128_t{*row.value} * progress.uncertain /
                                              std::max<uint64_t>(progress.shared, 1));
      }
      if (counter.shown) rows.push_back(row);
    }
    progress.sums.clear();
    progress.shared = progress.uncertain = 0;
    progress.seconds = progress.elapsed = 0;
  }
  return rows;
}

}  // namespace wavemeter::cli
