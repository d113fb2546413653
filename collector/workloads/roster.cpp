#include "collector/workloads/roster.h"

#include <algorithm>

#include "collector/workloads/labels.h"

namespace wavemeter::workloads {
namespace {

using std::chrono::seconds;

// Names are kept for more workloads than have series, so that those in overflow can move up when there is room.
constexpr size_t kNamesPerSeriesHolder = 4;
constexpr size_t kSpareNames = 1024;

}  // namespace

void Roster::reconfigure(const config::Settings& settings) {
  // The last window that names a workload is settled after its processes have ended.
  retain_ = std::max(settings.workloads.retain, settings.counters.window.value_or(seconds(1)) + seconds(1));
  capacity_ = (kNamesPerSeriesHolder * settings.workloads.max_workloads) + kSpareNames;
}

WorkloadId Roster::hold(const Identity& identity, TimePoint now) {
  auto known = by_labels_.find(identity.labels);
  if (known == by_labels_.end()) {
    if (entries_.size() >= capacity_) return kOverflow;
    known = by_labels_.emplace(identity.labels, next_id_++).first;
    Entry& entry = entries_[known->second];
    entry.identity = identity;
    if (!identity.complete && identity.patience > Duration::zero()) entry.waits_until = now + identity.patience;
  }
  Entry& entry = entries_.at(known->second);
  note_container(known->second, entry, identity);
  ++entry.holds;
  return known->second;
}

void Roster::let_go(WorkloadId id, TimePoint now) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || --found->second.holds > 0) return;
  found->second.let_go_at = now;
  if (found->second.merged_into) let_go(*found->second.merged_into, now);
}

void Roster::note_container(WorkloadId id, Entry& entry, const Identity& identity) {
  if (identity.container_id.empty()) return;
  by_container_.erase(entry.identity.container_id);
  by_container_[identity.container_id] = id;
  entry.identity.container_id = identity.container_id;
  if (!identity.runtime.empty()) entry.identity.runtime = identity.runtime;
}

void Roster::unindex(WorkloadId id, const Entry& entry) {
  if (entry.merged_into) return;
  by_labels_.erase(entry.identity.labels);
  const auto container = by_container_.find(entry.identity.container_id);
  if (container != by_container_.end() && container->second == id) by_container_.erase(container);
}

void Roster::add_process(ProcessInfo process, TimePoint now) {
  end_process(process.key, now);
  if (const auto entry = entries_.find(process.workload); entry != entries_.end()) ++entry->second.processes;
  const ProcessKey key = process.key;
  processes_[key] = {.info = std::move(process)};
}

void Roster::end_process(ProcessKey key, TimePoint now) {
  const auto found = processes_.find(key);
  if (found == processes_.end() || found->second.info.finished) return;
  const WorkloadId workload = found->second.info.workload;
  if (const auto entry = entries_.find(workload); entry != entries_.end()) --entry->second.processes;
  let_go(workload, now);
  found->second.info.finished = true;
  found->second.ended_at = now;
  ended_.emplace_back(key, now);
  expire_processes(now);
}

std::optional<Identity> Roster::of_container(const std::string& container_id) const {
  const auto found = by_container_.find(container_id);
  if (found == by_container_.end()) return std::nullopt;
  return entries_.at(found->second).identity;
}

std::optional<Identity> Roster::of_names(const WorkloadLabels& names) const {
  WorkloadId latest = kUnattributed;
  for (auto known = by_labels_.lower_bound({names.kind, names.pod_namespace, names.pod});
       known != by_labels_.end() && known->first.pod == names.pod; ++known) {
    if (same_names(known->first, names) && !known->first.pod_uid.empty()) latest = std::max(latest, known->second);
  }
  if (latest == kUnattributed) return std::nullopt;
  return entries_.at(latest).identity;
}

bool Roster::has_process(const WorkloadLabels& labels) const {
  const auto known = by_labels_.find(labels);
  return known != by_labels_.end() && entries_.at(known->second).processes > 0;
}

WorkloadId Roster::after_merges(WorkloadId id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() && found->second.merged_into ? after_merges(*found->second.merged_into) : id;
}

std::vector<std::pair<WorkloadId, Identity>> Roster::incomplete() const {
  std::vector<std::pair<WorkloadId, Identity>> found;
  for (const auto& [id, entry] : entries_) {
    if (!entry.identity.complete && !entry.merged_into) found.emplace_back(id, entry.identity);
  }
  return found;
}

size_t Roster::waiting() const {
  return static_cast<size_t>(
      std::ranges::count_if(entries_, [](const auto& item) { return item.second.waits_until.has_value(); }));
}

void Roster::rename(WorkloadId id, const Identity& identity, TimePoint now) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || found->second.merged_into || found->second.identity.labels == identity.labels) return;
  Entry& entry = found->second;
  unindex(id, entry);
  const auto [known, is_new] = by_labels_.try_emplace(identity.labels, id);
  const WorkloadId into = known->second;
  note_container(into, entries_.at(into), identity);
  if (identity.complete || !is_new) entry.waits_until.reset();
  if (is_new) {
    entry.identity.labels = identity.labels;
    entry.identity.complete = identity.complete;
  } else {
    entry.merged_into = into;
    merges_.push_back({id, into});
    if (entry.holds > 0) ++entries_.at(into).holds;
  }
  // Its usage shows only now, and must stay long enough to be scraped.
  entries_.at(into).let_go_at = entry.let_go_at = now;
}

void Roster::take_merges(std::vector<WorkloadMerge>& merges) {
  merges.clear();
  std::swap(merges, merges_);
}

void Roster::expire(TimePoint now, std::vector<WorkloadId>& expired) {
  expired.clear();
  for (auto item = entries_.begin(); item != entries_.end();) {
    auto& [id, entry] = *item;
    if (entry.waits_until && now >= *entry.waits_until) {
      entry.let_go_at = std::max(entry.let_go_at, *entry.waits_until);
      entry.waits_until.reset();
    }
    // The ledgers must hear of a merge before they forget either side.
    if (entry.holds > 0 || entry.waits_until || now - entry.let_go_at < retain_ ||
        std::ranges::find(merges_, id, &WorkloadMerge::from) != merges_.end()) {
      ++item;
      continue;
    }
    expired.push_back(id);
    unindex(id, entry);
    item = entries_.erase(item);
  }
  expire_processes(now);
}

void Roster::expire_processes(TimePoint now) {
  const Duration retain = std::max(retain_, kLeastProcessRetention);
  while (!ended_.empty() && (ended_.size() > kMaxProcessAccounts || now - ended_.front().second >= retain)) {
    const auto [key, ended_at] = ended_.front();
    ended_.pop_front();
    // It may have come back to a GPU since.
    const auto found = processes_.find(key);
    if (found != processes_.end() && found->second.info.finished && found->second.ended_at == ended_at) {
      processes_.erase(found);
    }
  }
}

RegistrySnapshot Roster::snapshot() const {
  RegistrySnapshot snapshot{.waiting_for_name = waiting()};
  snapshot.workloads = {{kUnattributed, {WorkloadKind::kUnattributed}}, {kOverflow, {WorkloadKind::kOverflow}}};
  for (const auto& [id, entry] : entries_) {
    if (entry.waits_until || entry.merged_into) continue;
    const Identity& identity = entry.identity;
    snapshot.workloads.push_back({id, identity.labels, identity.container_id, identity.runtime, entry.holds == 0});
  }
  snapshot.processes.reserve(processes_.size());
  for (const auto& [key, process] : processes_) {
    snapshot.processes.push_back(process.info);
    snapshot.processes.back().workload = after_merges(process.info.workload);
  }
  return snapshot;
}

}  // namespace wavemeter::workloads
