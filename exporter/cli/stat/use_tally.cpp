#include "exporter/cli/stat/use_tally.h"

#include <algorithm>

namespace wavemeter::cli {
namespace {

// A total that has fallen began again.
double growth(double last, double now) { return now >= last ? now - last : now; }

}  // namespace

UseTally::UseTally(std::shared_ptr<const Family> family, const status::NodeView& start) : family_(std::move(family)) {
  add(start);
  for (auto& [device, use] : uses_) {
    take(device, 0);
    // One that is yet to come has no joules from before.
    if (!use.seen && use.energy_began) use.energy_began = use.began;
  }
}

UseTally::Totals UseTally::totals_of(const status::UsageView& usage) {
  return {usage.active_seconds, usage.waiting_seconds, static_cast<double>(usage.packets.value_or(0))};
}

void UseTally::add_growth(Use& use, uint64_t workload, const status::UsageView& now, const Totals& last) {
  const double active = growth(last.active_seconds, now.active_seconds);
  Account& account = use.accounts[workload];
  account.members_seconds += active;
  account.has_member = use.seen = true;
  use.work.active_seconds += active;
  use.work.waiting_seconds += growth(last.waiting_seconds, now.waiting_seconds);
  if (now.packets) use.work.launches = use.work.launches.value_or(0) + growth(last.packets, totals_of(now).packets);
}

void UseTally::add_time(Use& use, const status::GpuView& gpu) const {
  use.work.board = gpu.board;
  use.work.watts_include_cpu = gpu.apu;
  use.reached = gpu.totals_seconds;
  auto workloads = std::exchange(use.last_of_workloads, {});
  for (const status::WorkloadView& workload : gpu.workloads) {
    const Totals& last = workloads[workload.id];
    use.accounts[workload.id].active_seconds += growth(last.active_seconds, workload.usage.active_seconds);
    if (!family_) add_growth(use, workload.id, workload.usage, last);
    use.last_of_workloads[workload.id] = totals_of(workload.usage);
  }
  use.seen = use.seen || !family_;
  auto members = std::exchange(use.last_of_members, {});
  for (const status::ProcessView& process : gpu.processes) {
    const std::pair key(process.pid, process.start_ticks);
    if (!family_ || (!members.contains(key) && !family_->has(process.pid, process.ancestors))) continue;
    add_growth(use, process.workload, process.usage, members[key]);
    use.last_of_members[key] = totals_of(process.usage);
  }
}

void UseTally::add_energy(Use& use, const status::GpuView& gpu) {
  use.energy_reached = gpu.sensors.split_seconds;
  auto last = std::exchange(use.last_joules, {});
  for (const status::WorkloadView& workload : gpu.workloads) {
    const double joules = workload.usage.active_joules.value_or(0) + workload.usage.idle_joules.value_or(0);
    use.accounts[workload.id].joules += growth(last[workload.id], joules);
    use.last_joules[workload.id] = joules;
  }
}

void UseTally::add(const status::NodeView& view) {
  for (const status::GpuView& gpu : view.gpus) {
    add_time(uses_[gpu.name()], gpu);
    add_energy(uses_[gpu.name()], gpu);
  }
}

bool UseTally::awaits_energy() const {
  return std::ranges::any_of(uses_, [](const auto& each) {
    const Use& use = each.second;
    return use.seen && use.energy_reached && *use.energy_reached < use.reached;
  });
}

void UseTally::add_late_energy(const status::NodeView& view) {
  for (const status::GpuView& gpu : view.gpus) {
    Use& use = uses_[gpu.name()];
    if (use.energy_reached < use.reached) add_energy(use, gpu);
  }
}

bool UseTally::has_seen(const std::string& device) const { return uses_.contains(device) && uses_.at(device).seen; }

figures::Work UseTally::take(const std::string& device, double counted_from) {
  Use& use = uses_[device];
  figures::Work work = std::exchange(use.work, {});
  const double began = std::exchange(use.began, use.reached);
  work.seconds = std::max(0.0, use.reached - std::max(began, counted_from));
  // Energy is kept for workloads. Members get the part of it that they have of their workload's active time.
  double joules = 0;
  for (const auto& [id, account] : std::exchange(use.accounts, {})) {
    work.others_seconds += std::max(0.0, account.active_seconds - account.members_seconds);
    const bool splits = account.active_seconds > account.members_seconds;
    if (account.has_member) joules += account.joules * (splits ? account.members_seconds / account.active_seconds : 1);
  }
  work.active_seconds = std::min(work.active_seconds, work.seconds);
  const auto energy_began = std::exchange(use.energy_began, use.energy_reached);
  if (energy_began && use.energy_reached) {
    // What came before the loan is in the joules, but not in the time.
    const double from = *energy_began == began ? std::max(began, counted_from) : *energy_began;
    const double seconds = std::min(*use.energy_reached, use.reached) - from;
    if (seconds > 0) work.watts = joules / seconds;
  }
  return work;
}

}  // namespace wavemeter::cli
