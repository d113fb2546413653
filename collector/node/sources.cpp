#include "collector/node/sources.h"

#include <algorithm>

#include "base/clocks.h"
#include "base/heap.h"

namespace wavemeter::node {
namespace {

using namespace std::chrono_literals;
using counters::DeviceCounter;

constexpr Duration kPollPeriod = 100ms;
// While every GPU is being counted, no news can make one begin.
constexpr Duration kCalmPollPeriod = 250ms;
constexpr Duration kHousekeepingPeriod = 1s;
constexpr size_t kCrowd = 32;  // processes
constexpr Duration kHurriedPoll = 5ms;
// A window waits this long to learn who was active in it. After that, everyone on the device may have been.
constexpr Duration kSettlePatience = 500ms;

void append(std::vector<SourceStatus>& all, const std::vector<SourceStatus>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// The counter source knows which events are to be believed, and accounting knows their totals.
void add_totals(counters::CounterSnapshot& counters, const std::vector<accounting::DeviceTotals>& totals) {
  for (counters::DeviceCounters& device : counters.devices) {
    const auto own = std::ranges::find(totals, device.device, &accounting::DeviceTotals::id);
    if (own == totals.end()) continue;
    for (counters::EventTotals& event : device.events) {
      const auto total = std::ranges::find_if(own->events, [&](const accounting::EventTotal& each) {
        return each.counts.layout->event == event.event.name;
      });
      if (total == own->events.end()) continue;
      event.counts = total->counts;
      event.counted = total->counted;
      // What the last daemon counted stands until this one has counted.
      event.published = event.published || (!device.last_read && !event.stuck);
    }
  }
}

}  // namespace

Sources::Sources(const config::Settings& settings, Role role)
    : settings_(settings),
      observers_(std::move(role.window_observers)),
      books_(settings, role.keeps_store),
      discoverer_(settings.path.sysfs, books_.known_devices()),
      workloads_(settings),
      activity_(settings, workloads_, role.lenders_sampler, std::move(role.queue_observer)),
      sensors_(settings),
      counters_(settings, std::move(role.only_gpu), Clock::now()) {
  for (const auto& [gpu, until] : books_.pauses()) counters_.holds().pause(gpu, until);
  if (role.starts_paused) counters_.holds().pause("", TimePoint::max());
  if (role.stands_by) counters_.count_on({});
  follow_counters();
}

void Sources::reconfigure(const config::Settings& settings) {
  settings_ = settings;
  workloads_.reconfigure(settings);
  activity_.reconfigure(settings);
  sensors_.reconfigure(settings);
  counters_.reconfigure(settings);
  books_.reconfigure(settings);
}

TimePoint Sources::step(TimePoint now) {
  const bool hurried = !ready_ || !has_settled(wanted_settled_);
  const bool polling = hurried || now >= std::min(next_poll_, next_housekeeping_);
  if (polling) {
    take_inventory(now);
    watch_tenants(now);
    workloads_.poll_slurm();
    take_names(now);
    take_readings();
    const auto is_counting = [](const DeviceCounter* each) { return each->reader().is_counting(); };
    next_poll_ = next_tick(now, std::ranges::all_of(counters_.devices(), is_counting) ? kCalmPollPeriod : kPollPeriod);
  }
  const TimePoint counters_due = counters_.step(now);
  follow_counters();
  mark_edge(!polling || now - marked_ < kPollPeriod * 3 / 2);
  for (DeviceCounter* counter : counters_.devices()) settle(*counter, now);

  ready_ = ready_ || (discovery_status_ && counters_.has_tried_all() && sensors_.has_read_all());
  if (now >= next_housekeeping_) keep_house(now);
  return std::min(
      {counters_due, next_housekeeping_, ready_ && has_settled(wanted_settled_) ? next_poll_ : now + kHurriedPoll});
}

void Sources::take_inventory(TimePoint now) {
  std::optional<Inventory> news = discoverer_.take_news();
  if (!news) return;
  discovery_status_ = std::move(news->status);
  devices_.clear();
  for (const counters::Candidate& candidate : news->candidates) devices_.push_back(candidate.device);
  workloads_.set_devices(devices_);
  activity_.set_devices(devices_);
  sensors_.set_devices(devices_);
  counters_.set_devices(news->candidates, now);
  books_.accounting().set_devices(devices_, now);
}

void Sources::watch_tenants(TimePoint now) {
  if (!tenants_visible_) counters_.note_tenant(now);
  for (DeviceCounter* counter : counters_.devices()) {
    const Presence tenants = activity_.presence(counter->device().id);
    const bool in_use = tenants.workloads > 0 || tenants.kfd_processes > 0;
    counter->set_tenants(tenants, now);
    if (in_use) counters_.note_tenant(now);
    sensors_.set_in_use(counter->device().id, in_use);
  }
}

void Sources::follow_counters() {
  if (const auto pid = counters_.sampler_pid(); pid && pid != std::exchange(sampler_pid_, pid)) {
    activity_.ignore_process(*pid);
  }
  const bool paused = counters_.holds().on("") == protocol::Reason::kPaused;
  if (paused == std::exchange(paused_, paused)) return;
  activity_.set_paused(paused);
  sensors_.set_paused(paused);
}

// One look at the queues serves every device that was read on the same tick, so it waits for the last of them.
void Sources::mark_edge(bool may_wait) {
  bool ended = false;
  bool reading = false;
  for (const DeviceCounter* counter : counters_.devices()) {
    ended = ended || counter->reader().windows().sampled_by() > marked_;
    reading = reading || (counter->reader().is_counting() && counter->reader().is_waiting());
  }
  if (!ended || (reading && may_wait)) return;
  marked_ = Clock::now();
  activity_.mark_edge();
}

void Sources::settle(DeviceCounter& counter, TimePoint now) {
  const DeviceId device = counter.device().id;
  counters::WindowQueue& windows = counter.reader().windows();
  while (const counters::PendingWindow* pending = windows.front()) {
    if (activity_.observed_until(device) < pending->sampled_by() && now - pending->end < kSettlePatience) return;
    activity_.take(device, pending->begin, pending->end, window_activity_);
    take_names(now);  // of the processes that have only just come
    const CounterWindow window = counter.settle(window_activity_, tenants_visible_);
    const WindowShares& shares = books_.accounting().add_window(window, window_activity_);
    activity_.note_packets(device, shares.packets_serve);
    for (const auto& observer : observers_) observer->on_window(counter.device(), window, window_activity_, shares);
    windows.pop();
  }
}

void Sources::take_names(TimePoint now) {
  WorkloadNews news = workloads_.take_news();
  const bool may_lack_names =
      !news.allocations.empty() || std::ranges::any_of(news.processes, [](const ProcessChange& change) {
        return change.identity && !change.identity->complete;
      });
  books_.accounting().learn(std::move(news), now);
  if (may_lack_names) workloads_.seek_names(books_.accounting().unnamed());
}

void Sources::take_readings() {
  sensors_.drain(readings_);
  for (const PowerReading& reading : readings_) books_.accounting().add_reading(reading);
}

void Sources::keep_house(TimePoint now) {
  // One poll late, so that the windows which end on the second are in.
  next_housekeeping_ = next_tick(now - kPollPeriod, kHousekeepingPeriod) + kPollPeriod;
  books_.keep_house(now);
  workloads_.seek_names(books_.accounting().unnamed());
  has_news_ = true;
}

void Sources::end_windows(TimePoint now) {
  wanted_settled_ = now;
  for (DeviceCounter* counter : counters_.devices()) counter->end_window_after(now);
}

bool Sources::has_settled(TimePoint time) const {
  return std::ranges::all_of(counters_.devices(), [&](const DeviceCounter* each) {
    const counters::WindowQueue& windows = each->reader().windows();
    return windows.settled_until() >= (each->is_lent() ? std::min(time, windows.edge()) : time);
  });
}

bool Sources::has_released(std::string_view gpu) const {
  if (!counters_.has_released(gpu)) return false;
  if (!gpu.empty() || !paused_) return true;
  return std::ranges::none_of(activity_.snapshot().hooks, [](const activity::Hook& each) {
    return each.source == "jobs" && each.hook.starts_with("drm");
  });
}

Snapshot Sources::snapshot() {
  Snapshot snapshot{.taken = Clock::now(),
                    .node_name = settings_.node_name,
                    .devices = devices_,
                    .counters = counters_.snapshot(),
                    .accounting = books_.accounting().snapshot(),
                    .activity = activity_.snapshot(),
                    .sensors = sensors_.snapshot(),
                    .store = books_.store(),
                    .ready = ready_,
                    .kepler = settings_.collector.kepler};
  add_totals(snapshot.counters, snapshot.accounting.devices);
  snapshot.health = examiner_.examine(devices_, snapshot.sensors, snapshot.taken);
  snapshot.recent = recent_.update(snapshot);
  if (settings_.collector.dme) {
    snapshot.dme = settings_.dme;
    recent_.find_owners(snapshot, snapshot.recent);
  }
  if (discovery_status_) snapshot.statuses.push_back(*discovery_status_);
  append(snapshot.statuses, snapshot.counters.statuses);
  append(snapshot.statuses, snapshot.activity.statuses);
  append(snapshot.statuses, workloads_.statuses());
  append(snapshot.statuses, snapshot.sensors.statuses);
  if (snapshot.store) snapshot.statuses.push_back(snapshot.store->status);
  if (std::exchange(has_news_, false)) note(snapshot);
  return snapshot;
}

void Sources::note(const Snapshot& snapshot) {
  // The heap would otherwise stay as large as a crowd of short jobs once made it.
  const size_t processes = snapshot.accounting.processes.size();
  most_processes_ = std::max(most_processes_, processes);
  if (most_processes_ >= kCrowd + (2 * processes)) {
    most_processes_ = 0;
    return_free_heap();
  }
  if (!discovery_status_ || counters_.is_shutting_down()) return;
  tenants_visible_ = std::ranges::any_of(
      snapshot.activity.statuses, [](const SourceStatus& each) { return each.collector == "activity" && each.up; });
  status_log_.update(snapshot.statuses);
  for (DeviceCounter* counter : counters_.devices()) {
    counter->note_firmware_busy(snapshot.sensors.busy_ratio(counter->device().gpu, counter->device().partition));
  }
}

}  // namespace wavemeter::node
