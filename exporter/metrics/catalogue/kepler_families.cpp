// Names and labels follow docs/user/metrics.md of sustainable-computing-io/kepler, as of 13944a69.
// APUs are left out: Kepler's CPU package zone holds all of their energy already.
#include <map>
#include <tuple>

#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using energy::SocketEnergy;

// A finished pod keeps its labels. A new series with state="terminated" would hide its last joules from rate().
constexpr std::string_view kState = "running";

// Kepler numbers a node's GPUs, and has no notion of partitions.
template <std::optional<double> (*ValueOf)(const SocketEnergy&)>
void write_gpus(const Scrape& scrape, Writer& out) {
  const Snapshot& snapshot = scrape.snapshot();
  std::string_view previous;
  int64_t index = -1;
  for (const Device& device : snapshot.devices) {
    if (device.gpu == previous) continue;
    previous = device.gpu;
    ++index;
    const auto socket = std::ranges::find(snapshot.accounting.sockets, device.gpu, &SocketEnergy::gpu);
    if (socket == snapshot.accounting.sockets.end() || socket->energy.includes_cpu) continue;
    out.sample(ValueOf(*socket), Labels()
                                     .add("gpu", index)
                                     .add("gpu_uuid", device.unique_id.empty() ? device.gpu : "GPU-" + device.unique_id)
                                     .add("gpu_name", device.model)
                                     .add("vendor", "amd")
                                     .add("node_name", snapshot.node_name));
  }
}

std::optional<double> one(const SocketEnergy& /*socket*/) { return 1; }
std::optional<double> all_joules(const SocketEnergy& socket) { return to_joules(socket.energy.total()); }
std::optional<double> active_joules(const SocketEnergy& socket) { return to_joules(socket.energy.active); }
std::optional<double> idle_joules(const SocketEnergy& socket) { return to_joules(socket.energy.idle); }
std::optional<double> active_watts(const SocketEnergy& socket) { return socket.step_active_watts; }
std::optional<double> idle_watts(const SocketEnergy& socket) { return socket.step_idle_watts; }
std::optional<double> all_watts(const SocketEnergy& socket) {
  if (!socket.step_active_watts || !socket.step_idle_watts) return std::nullopt;
  return *socket.step_active_watts + *socket.step_idle_watts;
}

enum class Unit { kWatts, kJoules };

// Over all GPUs. Empty until a step has been split.
template <Unit In>
std::optional<double> active_part(const accounting::WorkloadTotals& workload, Microjoules more, Microjoules less) {
  std::optional<Microjoules> energy;
  double watts = 0;
  for (const Usage& usage : workload.devices) {
    if (!usage.energy || usage.energy->includes_cpu) continue;
    add_to(energy, usage.energy->active);
    watts += usage.active_watts;
  }
  if (!energy && more == 0) return std::nullopt;
  return In == Unit::kWatts ? watts : to_joules(energy.value_or(0) + more - less);
}

template <Unit In>
void write_pods(const Scrape& scrape, Writer& out) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::optional<double>> pods;
  for (const auto& workload : scrape.snapshot().accounting.workloads) {
    const WorkloadLabels& labels = workload->identity.labels;
    if (labels.pod_uid.empty()) continue;
    add_to(pods[{labels.pod_uid, labels.pod, labels.pod_namespace}],
           active_part<In>(*workload, workload->of_ended_siblings, 0));
  }
  for (const auto& [names, value] : pods) {
    const auto [uid, name, pod_namespace] = names;
    out.sample(value, Labels("pod_id", uid)
                          .add("pod_name", name)
                          .add("pod_namespace", pod_namespace)
                          .add("state", kState)
                          .add("node_name", scrape.snapshot().node_name));
  }
}

template <Unit In>
void write_containers(const Scrape& scrape, Writer& out) {
  for (const auto& workload : scrape.snapshot().accounting.workloads) {
    const Identity& identity = workload->identity;
    if (identity.container_id.empty()) continue;
    const bool in_pod = identity.labels.kind == WorkloadKind::kPod;
    std::string_view runtime = identity.runtime;
    if (runtime.empty()) runtime = in_pod ? "kubernetes" : "unknown";
    out.sample(active_part<In>(*workload, 0, workload->of_earlier_containers),
               Labels("container_id", identity.container_id)
                   .add("container_name", in_pod ? identity.labels.container : identity.labels.name)
                   .add("runtime", runtime)
                   .add("state", kState)
                   .add("pod_id", identity.labels.pod_uid)
                   .add("node_name", scrape.snapshot().node_name));
  }
}

constexpr std::string_view kGpu = "gpu gpu_uuid gpu_name vendor node_name";
constexpr std::string_view kPod = "pod_id pod_name pod_namespace state node_name";
constexpr std::string_view kContainer = "container_id container_name runtime state pod_id node_name";

constexpr Metric kMetrics[] = {
    {{"kepler_node_gpu_info", Type::kGauge, "", kGpu, "1 for each socket whose power is measured."}, write_gpus<one>},
    {{"kepler_node_gpu_watts", Type::kGauge, "watts", kGpu, "Mean power of the socket over the latest step."},
     write_gpus<all_watts>},
    {{"kepler_node_gpu_active_watts", Type::kGauge, "watts", kGpu, "The part of that power that work added."},
     write_gpus<active_watts>},
    {{"kepler_node_gpu_idle_watts", Type::kGauge, "watts", kGpu,
      "The part of that power that the socket draws when idle."},
     write_gpus<idle_watts>},
    {{"kepler_node_gpu_joules_total", Type::kCounter, "joules", kGpu, "Energy of the socket."}, write_gpus<all_joules>},
    {{"kepler_node_gpu_active_joules_total", Type::kCounter, "joules", kGpu,
      "The part of that energy that work added."},
     write_gpus<active_joules>},
    {{"kepler_node_gpu_idle_joules_total", Type::kCounter, "joules", kGpu, "The idle part of that energy."},
     write_gpus<idle_joules>},
    {{"kepler_pod_gpu_watts", Type::kGauge, "watts", kPod,
      "Mean active power of the pod over the latest step, on all GPUs."},
     write_pods<Unit::kWatts>},
    {{"kepler_pod_gpu_joules_total", Type::kCounter, "joules", kPod, "Active energy of the pod, on all GPUs."},
     write_pods<Unit::kJoules>},
    {{"kepler_container_gpu_watts", Type::kGauge, "watts", kContainer,
      "Mean active power of the container over the latest step, on all GPUs."},
     write_containers<Unit::kWatts>},
    {{"kepler_container_gpu_joules_total", Type::kCounter, "joules", kContainer,
      "Active energy of the container, on all GPUs."},
     write_containers<Unit::kJoules>},
};

}  // namespace

Section kepler_families() {
  return {.title = "Kepler",
          .introduction =
              "Served at `/metrics/kepler` with `--collector.kepler`. Here `gpu` is the socket's number in PCI order, "
              "as in Kepler. APUs are left out, since Kepler counts their packages as CPUs. See "
              "[energy.md](energy.md#kepler).",
          .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
