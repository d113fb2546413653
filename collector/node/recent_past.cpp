#include "collector/node/recent_past.h"

#include <numeric>
#include <set>

namespace wavemeter::node {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSpan = 10s;
constexpr Duration kMarkPeriod = 2s;
constexpr const char* kBusyCycles = "grbm_busy";

// Totals move once a window, and an event's once in a turn of all passes.
Duration longest_standstill(const counters::DeviceCounters& device) {
  return (device.window * std::max(device.passes, 1U)) + kMarkPeriod;
}

Mark mark_of(const counters::DeviceCounters& device, TimePoint now) {
  Mark mark{.time = now, .settled_until = device.settled_until, .busy = device.busy};
  for (const counters::EventTotals& totals : device.events) {
    if (!totals.published || !device.counting) continue;
    const std::vector<uint64_t>& cells = totals.counts.values;
    mark.events[totals.event.name] = {std::reduce(cells.begin(), cells.end()), totals.counted};
    if (totals.event.name == kBusyCycles) mark.busy_cycles = cells;
  }
  return mark;
}

RecentUse between(const Mark& first, const Mark& last) {
  RecentUse use;
  if (const double seconds = to_seconds(last.busy.measured - first.busy.measured); seconds > 0) {
    use.busy = to_seconds(last.busy.busy - first.busy.busy) / seconds;
  }
  for (const auto& [event, total] : last.events) {
    const auto before = first.events.find(event);
    if (before == first.events.end() || total.counted <= before->second.counted || total.count < before->second.count)
      continue;
    const double seconds = to_seconds(total.counted - before->second.counted);
    use.rates[event] = static_cast<double>(total.count - before->second.count) / seconds;
    if (event != kBusyCycles || first.busy_cycles.size() != last.busy_cycles.size()) continue;
    for (size_t xcc = 0; xcc < last.busy_cycles.size(); ++xcc) {
      use.busy_cycle_rates.push_back(static_cast<double>(last.busy_cycles[xcc] - first.busy_cycles[xcc]) / seconds);
    }
  }
  return use;
}

}  // namespace

void RecentPast::find_owners(const Snapshot& snapshot, std::map<DeviceId, RecentUse>& uses) {
  std::map<energy::AccountKey, Reservation> reservations;
  std::set<DeviceId> reserved;
  for (const auto& workload : snapshot.accounting.workloads) {
    const WorkloadLabels& labels = workload->identity.labels;
    if (labels.pod.empty() && labels.job_id.empty()) continue;
    for (const Usage& usage : workload->devices) {
      const counters::DeviceCounters* device = snapshot.counters.find(usage.device);
      if (device == nullptr) continue;
      const energy::AccountKey key{workload->id, usage.device};
      Reservation& now = reservations[key] = {usage.allocated.value_or(0s)};
      if (const auto before = reservations_.find(key); before != reservations_.end()) {
        now.grew = now.total > before->second.total ? snapshot.taken : before->second.grew;
      }
      const bool holds = now.grew && snapshot.taken - *now.grew <= longest_standstill(*device);
      std::optional<WorkloadId>& owner = uses[usage.device].owner;
      if ((holds && reserved.insert(usage.device).second) || (usage.present && !owner)) owner = workload->id;
    }
  }
  reservations_ = std::move(reservations);
}

std::map<DeviceId, RecentUse> RecentPast::update(const Snapshot& snapshot) {
  std::map<DeviceId, RecentUse> uses;
  for (const counters::DeviceCounters& device : snapshot.counters.devices) {
    auto& marks = marks_[device.device];
    const Duration span = std::max(kSpan, longest_standstill(device));
    while (!marks.empty() && snapshot.taken - marks.front()->time > span + kMarkPeriod) marks.pop_front();
    Mark latest = mark_of(device, snapshot.taken);
    // Rates begin with the counting, not a whole span after it.
    while (!latest.events.empty() && !marks.empty() && marks.front()->events.empty()) marks.pop_front();
    if (!marks.empty()) {
      RecentUse& use = uses[device.device] = between(*marks.front(), latest);
      for (const auto& mark : marks) {
        if (!use.moment_ago || latest.time - mark->time >= longest_standstill(device)) use.moment_ago = mark;
      }
    }
    if (!marks.empty() && latest.time - marks.back()->time < kMarkPeriod) continue;
    latest.workloads = snapshot.accounting.workloads;
    marks.push_back(std::make_shared<const Mark>(std::move(latest)));
  }
  return uses;
}

}  // namespace wavemeter::node
