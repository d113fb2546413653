#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using energy::SocketEnergy;

template <void (*Write)(const SocketEnergy&, const Labels&, Writer&)>
void each_socket(const Scrape& scrape, Writer& out) {
  for (const SocketEnergy& socket : scrape.snapshot().accounting.sockets) Write(socket, device_labels(socket.gpu), out);
}

Labels with_scope(Labels labels, const Energy& energy) {
  if (energy.includes_cpu) labels.add("includes_cpu", "true");
  return labels;
}

void write_energy(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(to_joules(socket.energy.total()), with_scope(gpu, socket.energy));
}

void write_source(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(1, gpu, Labels("source", socket.source));
}

void write_unmeasured(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(socket.unmeasured_seconds, gpu);
}

void write_idle_power(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(socket.idle_watts, with_scope(gpu, socket.energy));
}

void write_method(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(1, gpu, Labels("method", socket.model.method).add("reason", socket.model.reason));
}

void write_coefficients(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  for (const energy::Coefficient& coefficient : socket.model.coefficients) {
    out.sample(coefficient.joules, gpu, Labels("term", coefficient.term));
  }
}

void write_error(const SocketEnergy& socket, const Labels& gpu, Writer& out) {
  out.sample(socket.model.error_ratio, gpu);
}

void write_shares(const Scrape& scrape, Writer& out) {
  const Labels active("share", "active");
  const Labels idle("share", "idle");
  for (const auto& workload : scrape.snapshot().accounting.workloads) {
    for (const Usage& usage : workload->devices) {
      const Labels* device = scrape.device(usage.device);
      if (device == nullptr || !usage.energy) continue;
      out.sample(to_joules(usage.energy->active), *device, *scrape.workload(workload->id),
                 with_scope(active, *usage.energy));
      out.sample(to_joules(usage.energy->idle), *device, *scrape.workload(workload->id),
                 with_scope(idle, *usage.energy));
    }
  }
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_energy_joules_total", Type::kCounter, "joules", "gpu includes_cpu", "Energy of the socket."},
     each_socket<write_energy>},
    {{"amdgpu_energy_source_info", Type::kInfo, "", "gpu source",
      "Where the latest energy came from: the hardware's accumulator, or integrated power."},
     each_socket<write_source>},
    {{"amdgpu_energy_unmeasured_seconds_total", Type::kCounter, "seconds", "gpu",
      "Time whose energy is not counted, because the GPU was asleep, its sensors did not answer or the exporter was "
      "stopped."},
     each_socket<write_unmeasured>},
    {{"amdgpu_workload_energy_joules_total", Type::kCounter, "joules", "device workload share includes_cpu",
      "The workload's part of the socket's energy: active for what its work added, idle for holding the GPU."},
     write_shares},
    {{"amdgpu_idle_power_watts", Type::kGauge, "watts", "gpu includes_cpu",
      "Power of the socket without work: learned, or the setting energy.idle_watts."},
     each_socket<write_idle_power>},
    {{"amdgpu_power_model_info", Type::kInfo, "", "gpu method reason",
      "What splits active energy, counters or busy_time, and why: ok, learning, no_counters or poor_fit."},
     each_socket<write_method>},
    {{"amdgpu_power_model_coefficient_joules", Type::kGauge, "joules", "gpu term",
      "Fitted energy of one event, of one busy second (busy), or of one shader clock cycle while busy (clock)."},
     each_socket<write_coefficients>},
    {{"amdgpu_power_model_error_ratio", Type::kGauge, "ratio", "gpu",
      "Root mean square error of the counter model over its latest readings, as a share of their mean power."},
     each_socket<write_error>},
};

}  // namespace

Section energy_families() {
  return {.title = "Energy",
          .introduction =
              "Sockets and workloads advance together, in steps of about four seconds. "
              "On an APU the socket is the whole package, and series have `includes_cpu=\"true\"`. "
              "[energy.md](energy.md) explains the split.",
          .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
