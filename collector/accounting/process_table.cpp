#include "collector/accounting/process_table.h"

#include <algorithm>
#include <utility>

namespace wavemeter::accounting {
namespace {

// `stat` reads a command's totals after the command has ended.
constexpr Duration kLeastRetention = std::chrono::minutes(1);

}  // namespace

void ProcessTable::reconfigure(const config::Settings& settings) {
  const bool other_dimensions = limits_.dimensions != settings.workloads.dimensions;
  limits_ = settings.workloads;
  with_series_ = settings.collector.processes;
  for (auto& [key, process] : processes_) {
    process.stale = true;
    if (!other_dimensions) continue;
    for (auto& [device, on_device] : process.devices) on_device.totals.cells.keep(limits_.dimensions);
  }
}

void ProcessTable::arrive(ProcessChange&& change, WorkloadId workload) {
  Process& process = processes_[change.key];
  if (process.workload != workload || process.comm != change.comm) clear(process);
  process.comm = std::move(change.comm);
  process.ancestors = std::move(change.ancestors);
  process.workload = workload;
  process.left_at.reset();
}

std::optional<WorkloadId> ProcessTable::leave(ProcessKey key, TimePoint now) {
  Process* const process = find(key);
  if (process == nullptr || process->left_at) return std::nullopt;
  const WorkloadId workload = process->workload;
  process->left_at = now;
  left_.emplace_back(key, now);
  if (left_.size() > kMaxProcessTotals) drop_oldest(TimePoint::max());
  return workload;
}

Process* ProcessTable::find(ProcessKey key) {
  const auto found = processes_.find(key);
  return found == processes_.end() ? nullptr : &found->second;
}

void ProcessTable::reassign(WorkloadId from, WorkloadId into, bool afresh) {
  for (auto& [key, process] : processes_) {
    if (process.workload != from || (afresh && process.left_at)) continue;
    process.workload = into;
    process.stale = true;
    if (afresh) clear(process);
  }
}

Process::OnDevice* ProcessTable::enter(Process& process, DeviceId device, const DeviceBook& book) {
  if (!process.devices.contains(device)) {
    while (totals_used_ >= kMaxProcessTotals) {
      if (!drop_oldest(process.last_seen)) return nullptr;
    }
    ++totals_used_;
  }
  Process::OnDevice& on_device = process.devices[device];
  Totals& totals = on_device.totals;
  if (const size_t needed = book.series_per_account(); with_series_ && needed > totals.series) {
    const auto fits = [&] { return series_used_ - totals.series + needed <= limits_.max_series; };
    while (!fits() && drop_oldest(process.last_seen)) {
    }
    process.lacks_series = !fits();
    if (fits()) series_used_ += needed - std::exchange(totals.series, needed);
  }
  totals.enter(book);
  on_device.history.rates.resize(book.columns.slots());
  process.stale = true;
  return &on_device;
}

void ProcessTable::clear(Process& process) {
  for (const auto& [device, on_device] : process.devices) series_used_ -= on_device.totals.series;
  totals_used_ -= process.devices.size();
  process.devices.clear();
  process.stale = true;
}

bool ProcessTable::drop_oldest(TimePoint seen_before) {
  if (left_.empty()) return false;
  const auto oldest = processes_.find(left_.front().first);
  // It may have come back to a GPU since.
  if (oldest != processes_.end() && oldest->second.left_at == left_.front().second) {
    if (oldest->second.last_seen >= seen_before) return false;
    clear(oldest->second);
    processes_.erase(oldest);
  }
  left_.pop_front();
  return true;
}

void ProcessTable::expire(TimePoint now) {
  const Duration retain = std::max(limits_.retain, kLeastRetention);
  while (!left_.empty() && now - left_.front().second >= retain) drop_oldest(TimePoint::max());
}

void ProcessTable::describe(const DeviceBooks& books, AccountingSnapshot& out) {
  out.process_series = with_series_;
  out.processes.reserve(processes_.size());
  for (auto& [key, process] : processes_) {
    if (process.devices.empty()) continue;
    if (process.stale) {
      ProcessTotals totals{key, process.comm, process.ancestors, process.workload};
      totals.has_series = with_series_ && !process.lacks_series;
      for (const auto& [device, on_device] : process.devices) {
        totals.devices.push_back(on_device.totals.now(device, books.at(device)));
        totals.has_series = totals.has_series && on_device.totals.series > 0;
      }
      process.stale = !std::ranges::all_of(totals.devices, is_at_rest);
      if (with_series_ && !totals.has_series && process.stale) ++out.untracked_processes;
      process.published = std::make_shared<const ProcessTotals>(std::move(totals));
    }
    if (!out.processes.empty() && out.processes.back()->key.pid == key.pid) out.processes.pop_back();
    out.processes.push_back(process.published);
  }
}

}  // namespace wavemeter::accounting
