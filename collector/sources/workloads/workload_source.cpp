#include "collector/sources/workloads/workload_source.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/worker.h"
#include "collector/model/labels.h"
#include "collector/sources/workloads/identity.h"
#include "collector/sources/workloads/kubelet_client.h"
#include "collector/sources/workloads/slurm_jobs.h"

namespace wavemeter::workloads {
namespace {

using namespace std::chrono_literals;

constexpr Duration kNameRetryWhileWaiting = 250ms;
constexpr Duration kNameRetry = 5s;
constexpr Duration kKubeletInterval = 5s;
constexpr Duration kKubeletRetry = 2s;
// Pods keep their devices while the kubelet restarts.
constexpr Duration kKubeletPatience = 60s;
constexpr Duration kUntilWoken = 1h;

SourceStatus logs_status(const ContainerLogs& logs) {
  if (!logs.error()) return working("container_logs");
  return {.collector = "container_logs",
          .reason = "unreadable",
          .detail = logs.error()->message + "; pods go by their UID",
          .remedy = "Mount the node's /var/log/containers, or set --path.container-logs."};
}

// A container's processes are one workload whether or not its name has come.
uint64_t group_of(const Identity& identity) {
  return std::hash<std::string>()(identity.container_id.empty() ? display_name(identity.labels)
                                                                : identity.container_id);
}

}  // namespace

struct WorkloadSource::State {
  explicit State(const config::Settings& settings)
      : paths(settings.path), asks_kubelet(settings.collector.podresources), slurm(paths.slurm_jobs) {}

  const config::Paths paths;

  mutable std::mutex mutex;  // never held while a file is read or the kubelet is asked
  bool asks_kubelet;
  std::optional<std::vector<Device>> devices;
  bool slurm_knows_devices = false;
  std::vector<Naming> unnamed;
  WorkloadNews news;
  std::optional<SourceStatus> logs_state;  // once a pod has needed them
  std::optional<SourceStatus> kubelet_state;
  std::optional<SourceStatus> slurm_state;

  SlurmJobs slurm;  // of the thread that polls it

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

  Identity name(Identity identity) {
    const bool is_pod = identity.labels.kind == WorkloadKind::kPod;
    if (identity.labels.kind == WorkloadKind::kSlurm)
      identity.owner = owner_of_job(paths.slurm_jobs, identity.labels.job_id);
    if (!is_pod && identity.container_id.empty()) return identity;
    // Seen from inside a pod, its other containers have cgroups that name no pod. The logs tell.
    ContainerLogs listing(paths.container_logs);
    if (is_pod) locked([&] { logs_state = logs_status(listing); });
    return with_names(std::move(identity), listing);
  }

  Duration find_late_names() {
    const std::vector<Naming> wanted = locked([this] { return unnamed; });
    if (wanted.empty()) return kUntilWoken;
    ContainerLogs listing(paths.container_logs);
    bool waiting = false;
    for (const Naming& naming : wanted) {
      waiting = waiting || naming.identity.patience > Duration::zero();
      Naming better{naming.workload, with_names(naming.identity, listing)};
      if (better.identity.labels != naming.identity.labels)
        locked([&] { news.late_names.push_back(std::move(better)); });
    }
    locked([&] { logs_state = logs_status(listing); });
    return waiting ? kNameRetryWhileWaiting : kNameRetry;
  }

  Duration poll_kubelet() {
    if (!locked([this] { return asks_kubelet; })) {
      const std::scoped_lock lock(mutex);
      news.allocations.emplace_back();
      kubelet_state.reset();
      return kUntilWoken;
    }
    KubeletReply reply = kubelet.list(paths.kubelet_socket);
    const bool answered = reply.status.up;
    if (answered) last_answer = Clock::now();
    if (answered || Clock::now() - last_answer > kKubeletPatience) allocate(reply);
    locked([&] { kubelet_state = std::move(reply.status); });
    return answered ? kKubeletInterval : kKubeletRetry;
  }

  void allocate(KubeletReply& reply) {
    const auto known = locked([this] { return devices; });
    if (!known) return;
    Allocations allocations{Scheduler::kKubelet};
    if (!reply.reservations.empty()) {
      ContainerLogs listing(paths.container_logs);
      allocations.running_pods = pods_with_cgroups(paths.sysfs);
      std::set<std::string> unknown;
      for (const Reservation& reservation : reply.reservations) {
        allocations.list.push_back({with_names(identity_of_reservation(reservation.names), listing),
                                    reservation.devices_among(*known, unknown)});
      }
      report_unknown_devices(unknown, reply.status);
    }
    locked([&] { news.allocations.push_back(std::move(allocations)); });
  }
};

WorkloadSource::WorkloadSource(const config::Settings& settings) : state_(std::make_unique<State>(settings)) {
  state_->namer.emplace("names", [state = state_.get()] { return state->find_late_names(); });
  state_->poller.emplace("kubelet", [state = state_.get()] { return state->poll_kubelet(); });
}

WorkloadSource::~WorkloadSource() { state_->kubelet.cancel(); }

void WorkloadSource::set_devices(const std::vector<Device>& devices) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->devices == devices) return;
  state_->devices = devices;
  state_->slurm_knows_devices = false;
  state_->poller->wake();
}

void WorkloadSource::reconfigure(const config::Settings& settings) {
  const std::scoped_lock lock(state_->mutex);
  state_->asks_kubelet = settings.collector.podresources;
  state_->poller->wake();
}

uint64_t WorkloadSource::identify(const ProcessFacts& process) {
  ProcessOrigin origin = trace_origin(state_->paths.procfs, process);
  std::optional<Identity> identity;
  if (process.verified) identity = state_->name(identity_of(origin));
  const uint64_t group = identity ? group_of(*identity) : 0;

  const std::scoped_lock lock(state_->mutex);
  state_->news.processes.push_back({.key = process.key,
                                    .comm = std::move(origin.comm),
                                    .ancestors = std::move(origin.ancestors),
                                    .identity = std::move(identity)});
  return group;
}

void WorkloadSource::release(ProcessKey process) {
  const std::scoped_lock lock(state_->mutex);
  state_->news.processes.push_back({.key = process, .left = true});
}

void WorkloadSource::seek_names(std::vector<Naming> unnamed) {
  const std::scoped_lock lock(state_->mutex);
  if (!std::ranges::includes(state_->unnamed, unnamed, {}, &Naming::workload, &Naming::workload)) state_->namer->wake();
  state_->unnamed = std::move(unnamed);
}

void WorkloadSource::poll_slurm() {
  const bool changed = state_->slurm.has_changed();
  std::unique_lock lock(state_->mutex);
  if (!state_->devices || (std::exchange(state_->slurm_knows_devices, true) && !changed)) return;
  const std::vector<Device> devices = *state_->devices;
  lock.unlock();
  SlurmJobs::Listing listing = state_->slurm.list(devices);
  lock.lock();
  state_->slurm_state = std::move(listing.status);
  state_->news.allocations.push_back(std::move(listing.allocations));
}

WorkloadNews WorkloadSource::take_news() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->news, {});
}

std::vector<SourceStatus> WorkloadSource::statuses() const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<SourceStatus> statuses;
  for (const auto* status : {&state_->logs_state, &state_->kubelet_state, &state_->slurm_state}) {
    if (*status) statuses.push_back(**status);
  }
  return statuses;
}

}  // namespace wavemeter::workloads
