#include "collector/node/sources.h"

#include <algorithm>

#include "base/clocks.h"

namespace wavemeter::node {
namespace {

using namespace std::chrono_literals;
using counters::DeviceCounter;

constexpr Duration kPollPeriod = 100ms;
constexpr Duration kHousekeepingPeriod = 1s;
constexpr Duration kHurriedPoll = 5ms;
// A window waits this long to learn who was active in it. After that, everyone on the device may have been.
constexpr Duration kSettlePatience = 500ms;

void append(std::vector<SourceStatus>& all, const std::vector<SourceStatus>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

Sources::Sources(const config::Settings& settings, std::string only_gpu, int32_t lenders_sampler)
    : settings_(settings),
      discoverer_(settings.path.sysfs),
      registry_(settings),
      activity_(settings, registry_, lenders_sampler),
      sensors_(settings),
      counters_(settings, std::move(only_gpu), Clock::now()),
      ledger_(settings),
      energy_(settings) {}

void Sources::reconfigure(const config::Settings& settings) {
  settings_ = settings;
  registry_.reconfigure(settings);
  activity_.reconfigure(settings);
  sensors_.reconfigure(settings);
  counters_.reconfigure(settings);
  ledger_.reconfigure(settings);
  energy_.reconfigure(settings);
}

TimePoint Sources::step(TimePoint now) {
  const bool hurried = !ready_ || !has_settled(wanted_settled_);
  const bool polling = hurried || now >= next_poll_;
  if (polling) {
    take_inventory(now);
    watch_tenants(now);
    next_poll_ = next_tick(now, kPollPeriod);
  }
  const TimePoint counters_due = counters_.step(now);
  follow_counters();
  mark_edge(!polling || now - marked_ < kPollPeriod * 3 / 2);
  for (DeviceCounter* counter : counters_.devices()) settle(*counter, now);

  ready_ = ready_ || (discovery_status_ && counters_.has_tried_all() && sensors_.has_read_all());
  if (now >= next_housekeeping_) keep_house(now);
  return std::min(counters_due, ready_ && has_settled(wanted_settled_) ? next_poll_ : now + kHurriedPoll);
}

void Sources::take_inventory(TimePoint now) {
  std::optional<Inventory> news = discoverer_.take_news();
  if (!news) return;
  discovery_status_ = std::move(news->status);
  devices_.clear();
  for (const counters::Candidate& candidate : news->candidates) devices_.push_back(candidate.device);
  registry_.set_devices(devices_);
  activity_.set_devices(devices_);
  sensors_.set_devices(devices_);
  counters_.set_devices(news->candidates, now);
  ledger_.set_devices(devices_);
  energy_.set_devices(devices_);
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
    const CounterWindow window = counter.settle(window_activity_, tenants_visible_);
    registry_.allocations(device, workloads_);
    ledger_.account(window, window_activity_, workloads_, shares_);
    energy_.add_window(window, shares_);
    windows.pop();
  }
}

void Sources::feed_ledgers() {
  sensors_.drain(readings_);
  for (const sensors::PowerReading& reading : readings_) energy_.add_reading(reading);
  registry_.take_merges(merges_);
  for (const WorkloadMerge& merge : merges_) {
    ledger_.merge(merge);
    energy_.merge(merge);
  }
}

void Sources::keep_house(TimePoint now) {
  next_housekeeping_ = next_tick(now, kHousekeepingPeriod);
  feed_ledgers();
  registry_.expire(now, workloads_);
  for (const WorkloadId expired : workloads_) {
    ledger_.forget(expired);
    energy_.forget(expired);
  }
  if (!discovery_status_ || counters_.is_shutting_down()) return;

  std::vector<SourceStatus> statuses = activity_.snapshot().statuses;
  tenants_visible_ =
      std::ranges::any_of(statuses, [](const SourceStatus& each) { return each.collector == "activity" && each.up; });
  statuses.push_back(*discovery_status_);
  append(statuses, counters_.statuses());
  append(statuses, registry_.statuses());
  const sensors::SensorSnapshot sensors = sensors_.snapshot();
  append(statuses, sensors.statuses);
  status_log_.update(std::move(statuses));
  for (DeviceCounter* counter : counters_.devices()) {
    counter->note_firmware_busy(sensors.busy_ratio(counter->device().gpu, counter->device().partition));
  }
}

void Sources::end_windows(TimePoint now) {
  wanted_settled_ = now;
  for (DeviceCounter* counter : counters_.devices()) counter->end_window_after(now);
}

bool Sources::has_settled(TimePoint time) const {
  return std::ranges::all_of(
      counters_.devices(), [&](const DeviceCounter* each) { return each->reader().windows().settled_until() >= time; });
}

bool Sources::has_released(std::string_view gpu) const {
  if (!counters_.has_released(gpu)) return false;
  if (!gpu.empty() || !paused_) return true;
  return std::ranges::none_of(activity_.snapshot().hooks, [](const activity::Hook& each) {
    return each.source == "jobs" && each.hook.starts_with("drm");
  });
}

Snapshot Sources::snapshot() {
  Snapshot snapshot{.taken = Clock::now(), .node_name = settings_.node_name, .devices = devices_};
  feed_ledgers();
  snapshot.counters = counters_.snapshot();
  snapshot.registry = registry_.snapshot();
  snapshot.ledger = ledger_.snapshot();
  snapshot.activity = activity_.snapshot();
  snapshot.sensors = sensors_.snapshot();
  energy_.learn_pods(snapshot.registry);
  snapshot.energy = energy_.snapshot();
  if (discovery_status_) snapshot.statuses.push_back(*discovery_status_);
  append(snapshot.statuses, snapshot.counters.statuses);
  append(snapshot.statuses, snapshot.activity.statuses);
  append(snapshot.statuses, snapshot.registry.statuses);
  append(snapshot.statuses, snapshot.sensors.statuses);
  snapshot.ready = ready_;
  snapshot.kepler = settings_.collector.kepler;
  return snapshot;
}

}  // namespace wavemeter::node
