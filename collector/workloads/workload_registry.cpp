#include "collector/workloads/workload_registry.h"

#include <mutex>
#include <utility>

#include "base/heap.h"
#include "base/worker.h"
#include "collector/workloads/kubelet_client.h"
#include "collector/workloads/roster.h"

namespace wavemeter::workloads {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr Duration kNameRetryWhileWaiting = milliseconds(250);
constexpr Duration kNameRetry = seconds(5);
constexpr Duration kKubeletInterval = seconds(5);
constexpr Duration kKubeletRetry = seconds(2);
// Pods keep their devices while the kubelet restarts.
constexpr Duration kKubeletPatience = seconds(60);
constexpr Duration kUntilWoken = std::chrono::hours(1);
constexpr size_t kCrowd = 32;  // processes

SourceStatus logs_status(const ContainerLogs& logs) {
  if (!logs.error()) return working("container_logs");
  return {.collector = "container_logs",
          .reason = "unreadable",
          .detail = logs.error()->message + "; pods go by their UID",
          .remedy = "Mount the node's /var/log/containers, or set --path.container-logs."};
}

}  // namespace

struct WorkloadRegistry::State {
  mutable std::mutex mutex;  // never held while a file is read or the kubelet is asked
  config::Settings settings;
  std::vector<Device> devices;
  Roster roster;
  std::map<DeviceId, std::vector<WorkloadId>> allocations;  // each has one hold on its workload
  std::optional<SourceStatus> logs;                         // once a pod has needed them
  std::optional<SourceStatus> kubelet_status;
  size_t most_processes = 0;  // since the heap was last trimmed
  bool trim_due = false;

  // Of the kubelet's thread.
  KubeletClient kubelet;
  TimePoint last_answer;

  std::optional<Worker> namer;
  std::optional<Worker> poller;

  template <typename Action>
  auto locked(const Action& action) const {
    const std::scoped_lock lock(mutex);
    return action();
  }

  config::Paths paths() const {
    return locked([this] { return settings.path; });
  }

  Identity name(Identity identity, const std::string& directory) {
    const bool is_pod = identity.labels.kind == WorkloadKind::kPod;
    if (!is_pod && identity.container_id.empty()) return identity;
    if (auto known = locked([&] { return roster.of_container(identity.container_id); })) {
      if (!identity.runtime.empty()) known->runtime = identity.runtime;
      return std::move(*known);
    }
    // Seen from inside a pod, its other containers have cgroups that name no pod. The logs tell.
    ContainerLogs listing(directory);
    if (is_pod) locked([&] { logs = logs_status(listing); });
    return with_names(std::move(identity), listing);
  }

  // The heap would otherwise stay as large as a crowd of short jobs once made it.
  void trim_when_crowd_has_left() {
    most_processes = std::max(most_processes, roster.process_count());
    if (most_processes < kCrowd + (2 * roster.process_count())) return;
    most_processes = 0;
    trim_due = true;
    namer->wake();
  }

  Duration find_late_names() {
    const auto incomplete = locked([this] { return roster.incomplete(); });
    if (incomplete.empty()) return kUntilWoken;
    ContainerLogs listing(paths().container_logs);
    for (const auto& item : incomplete) {
      const Identity better = with_names(item.second, listing);
      locked([&] { roster.rename(item.first, better, Clock::now()); });
    }
    const std::scoped_lock lock(mutex);
    logs = logs_status(listing);
    return roster.waiting() > 0 ? kNameRetryWhileWaiting : kNameRetry;
  }

  Duration poll_kubelet() {
    if (!locked([this] { return settings.collector.podresources; })) {
      allocate({});
      locked([this] { kubelet_status.reset(); });
      return kUntilWoken;
    }
    KubeletReply reply = kubelet.list(paths().kubelet_socket);
    const bool answered = reply.status.up;
    if (answered) last_answer = Clock::now();
    if (answered || Clock::now() - last_answer > kKubeletPatience) allocate(reply.reservations);
    locked([&] { kubelet_status = std::move(reply.status); });
    return answered ? kKubeletInterval : kKubeletRetry;
  }

  // Empty for a pod that has finished: kubelets before 1.34 go on listing those.
  std::vector<std::optional<Identity>> holders_of(const std::vector<Reservation>& reservations) {
    if (reservations.empty()) return {};
    const config::Paths path = paths();
    ContainerLogs listing(path.container_logs);
    const std::set<std::string> running = pods_with_cgroups(path.sysfs);
    std::vector<std::optional<Identity>> holders;
    for (const Reservation& reservation : reservations) {
      Identity holder = with_names(identity_of_reservation(reservation.names), listing);
      const std::scoped_lock lock(mutex);
      if (!holder.complete) holder = roster.of_names(reservation.names).value_or(holder);
      const std::string& uid = holder.labels.pod_uid;
      const bool finished =
          !running.empty() && !uid.empty() && !running.contains(uid) && !roster.has_process(holder.labels);
      holders.push_back(finished ? std::nullopt : std::optional(std::move(holder)));
    }
    return holders;
  }

  void allocate(const std::vector<Reservation>& reservations) {
    const auto holders = holders_of(reservations);
    const TimePoint now = Clock::now();
    const std::scoped_lock lock(mutex);
    const auto previous = std::exchange(allocations, {});
    for (size_t index = 0; index < holders.size(); ++index) {
      for (const Device& device : devices) {
        if (!holders[index] || !reservations[index].covers(device)) continue;
        allocations[device.id].push_back(roster.hold(*holders[index], now));
        if (!holders[index]->complete) namer->wake();
      }
    }
    for (const auto& [device, workloads] : previous) {
      for (const WorkloadId workload : workloads) roster.let_go(workload, now);
    }
  }
};

WorkloadRegistry::WorkloadRegistry(const config::Settings& settings) : state_(std::make_unique<State>()) {
  state_->settings = settings;
  state_->roster.reconfigure(settings);
  state_->namer.emplace("names", [state = state_.get()] {
    if (state->locked([state] { return std::exchange(state->trim_due, false); })) return_free_heap();
    return state->find_late_names();
  });
  state_->poller.emplace("kubelet", [state = state_.get()] { return state->poll_kubelet(); });
}

WorkloadRegistry::~WorkloadRegistry() { state_->kubelet.cancel(); }

void WorkloadRegistry::set_devices(const std::vector<Device>& devices) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->devices == devices) return;
  state_->devices = devices;
  state_->poller->wake();
}

void WorkloadRegistry::reconfigure(const config::Settings& settings) {
  const std::scoped_lock lock(state_->mutex);
  state_->settings = settings;
  state_->roster.reconfigure(settings);
  state_->poller->wake();
}

WorkloadId WorkloadRegistry::identify(const ProcessFacts& process) {
  const config::Paths paths = state_->paths();
  ProcessOrigin origin = trace_origin(paths.procfs, process);
  std::optional<Identity> identity;
  if (process.verified) identity = state_->name(identity_of(origin), paths.container_logs);

  const TimePoint now = Clock::now();
  const std::scoped_lock lock(state_->mutex);
  const WorkloadId workload = identity ? state_->roster.hold(*identity, now) : kUnattributed;
  state_->roster.add_process({process.key, std::move(origin.comm), workload, std::move(origin.ancestors)}, now);
  if (identity && !identity->complete) state_->namer->wake();
  return workload;
}

void WorkloadRegistry::release(ProcessKey process) {
  const std::scoped_lock lock(state_->mutex);
  state_->roster.end_process(process, Clock::now());
}

void WorkloadRegistry::allocations(DeviceId device, std::vector<WorkloadId>& out) const {
  const std::scoped_lock lock(state_->mutex);
  out.clear();
  const auto found = state_->allocations.find(device);
  if (found != state_->allocations.end()) out.assign(found->second.begin(), found->second.end());
}

void WorkloadRegistry::take_merges(std::vector<WorkloadMerge>& merges) {
  const std::scoped_lock lock(state_->mutex);
  state_->roster.take_merges(merges);
}

void WorkloadRegistry::expire(TimePoint now, std::vector<WorkloadId>& expired) {
  const std::scoped_lock lock(state_->mutex);
  state_->roster.expire(now, expired);
  state_->trim_when_crowd_has_left();
}

std::vector<SourceStatus> WorkloadRegistry::statuses() const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<SourceStatus> statuses;
  if (state_->logs) statuses.push_back(*state_->logs);
  if (state_->kubelet_status) statuses.push_back(*state_->kubelet_status);
  return statuses;
}

RegistrySnapshot WorkloadRegistry::snapshot() const {
  RegistrySnapshot snapshot = state_->locked([this] { return state_->roster.snapshot(); });
  snapshot.statuses = statuses();
  return snapshot;
}

}  // namespace wavemeter::workloads
