#include <deque>

#include "collector/node/snapshot.h"
#include "exporter/catalogue/event_series.h"
#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using ledger::Usage;

// An account that has series: its device is there, and its workload has a name.
struct Row {
  DeviceId id;
  const Labels& device;
  const Labels& owner;
  const Usage& usage;
};

struct Workloads {
  std::vector<Row> rows;

  explicit Workloads(const Scrape& scrape) {
    for (const ledger::WorkloadAccount& account : scrape.snapshot().ledger.workloads) {
      const Labels* device = scrape.device(account.device);
      const Labels* owner = scrape.workload(account.workload);
      if (device != nullptr && owner != nullptr) rows.push_back({account.device, *device, *owner, account.usage});
    }
  }
};

struct Processes {
  std::vector<Row> rows;
  std::deque<Labels> owners;

  explicit Processes(const Scrape& scrape) {
    for (const ledger::ProcessAccount& account : scrape.snapshot().ledger.processes) {
      if (!account.has_series) continue;
      const Labels* device = scrape.device(account.device);
      const Labels* workload = scrape.workload(account.workload);
      const workloads::ProcessInfo* process = scrape.snapshot().registry.find_process(account.process);
      if (device == nullptr || workload == nullptr || process == nullptr) continue;
      const Labels& owner = owners.emplace_back(*workload).add("pid", account.process.pid).add("comm", process->comm);
      rows.push_back({account.device, *device, owner, account.usage});
    }
  }
};

template <typename Accounts>
void write_events(const Scrape& scrape, Writer& out) {
  const Accounts accounts(scrape);
  EventSeries series;
  for (const Row& row : accounts.rows) {
    for (const EventCounts& counts : row.usage.events) {
      if (scrape.snapshot().counters.is_published(row.id, counts.layout->event))
        series.add(counts, row.device, &row.owner);
    }
  }
  series.write(out);
}

template <typename Accounts>
void write_active_time(const Scrape& scrape, Writer& out) {
  std::array<Labels, ledger::kMethods.size()> methods;
  for (size_t index = 0; index < methods.size(); ++index)
    methods[index].add("method", name_of(ledger::kMethods[index]));
  const Accounts accounts(scrape);
  for (const Row& row : accounts.rows) {
    for (size_t index = 0; index < methods.size(); ++index) {
      out.sample(row.usage.active[index], row.device, row.owner, methods[index]);
    }
  }
}

template <typename Accounts, std::optional<uint64_t> Usage::* Quantity>
void write_quantity(const Scrape& scrape, Writer& out) {
  const Accounts accounts(scrape);
  for (const Row& row : accounts.rows) out.sample(row.usage.*Quantity, row.device, row.owner);
}

void write_allocated_time(const Scrape& scrape, Writer& out) {
  for (const ledger::WorkloadAccount& account : scrape.snapshot().ledger.workloads) {
    const Labels* device = scrape.device(account.device);
    const Labels* owner = scrape.workload(account.workload);
    if (device != nullptr && owner != nullptr) out.sample(account.allocated, *device, *owner);
  }
}

template <size_t ledger::LedgerSnapshot::* Figure>
void write_figure(const Scrape& scrape, Writer& out) {
  out.sample(scrape.snapshot().ledger.*Figure);
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_workload_<event>_total", Type::kCounter, "", "device workload dimensions",
      "The workload's share of the hardware event <event>."},
     write_events<Workloads>},
    {{"amdgpu_workload_active_seconds_total", Type::kCounter, "seconds", "device workload method",
      "Time in which the workload had work outstanding, split where it overlapped with others, by the method that "
      "divided the counts: exclusive, sole or estimated."},
     write_active_time<Workloads>},
    {{"amdgpu_workload_allocated_seconds_total", Type::kCounter, "seconds", "device workload",
      "Time for which the kubelet reserved the device for the container."},
     write_allocated_time},
    {{"amdgpu_workload_packets_total", Type::kCounter, "", "device workload",
      "AQL packets that the workload submitted to its ROCm queues, barriers included."},
     write_quantity<Workloads, &Usage::packets>},
    {{"amdgpu_workload_jobs_total", Type::kCounter, "", "device workload",
      "Jobs that the workload submitted to the DRM scheduler: Vulkan, OpenGL and video."},
     write_quantity<Workloads, &Usage::jobs>},
    {{"amdgpu_workload_vram_bytes", Type::kGauge, "bytes", "device workload", "VRAM that the workload holds."},
     write_quantity<Workloads, &Usage::vram_bytes>},

    {{"amdgpu_process_<event>_total", Type::kCounter, "", "device workload pid comm dimensions",
      "The process's share of the hardware event <event>."},
     write_events<Processes>},
    {{"amdgpu_process_active_seconds_total", Type::kCounter, "seconds", "device workload pid comm method",
      "The process's part of its workload's active time."},
     write_active_time<Processes>},
    {{"amdgpu_process_packets_total", Type::kCounter, "", "device workload pid comm",
      "AQL packets that the process submitted."},
     write_quantity<Processes, &Usage::packets>},
    {{"amdgpu_process_jobs_total", Type::kCounter, "", "device workload pid comm",
      "Jobs that the process submitted to the DRM scheduler."},
     write_quantity<Processes, &Usage::jobs>},
    {{"amdgpu_process_vram_bytes", Type::kGauge, "bytes", "device workload pid comm", "VRAM that the process holds."},
     write_quantity<Processes, &Usage::vram_bytes>},

    {{"wavemeter_workloads", Type::kGauge, "", "", "Workloads with series of their own, retained ones included."},
     write_figure<&ledger::LedgerSnapshot::workload_count>},
    {{"wavemeter_workloads_limit", Type::kGauge, "", "",
      "The setting workloads.max_workloads. Further workloads are counted as overflow."},
     write_figure<&ledger::LedgerSnapshot::max_workloads>},
    {{"wavemeter_workload_series", Type::kGauge, "", "", "Series set aside for those workloads."},
     write_figure<&ledger::LedgerSnapshot::series_count>},
    {{"wavemeter_workload_series_limit", Type::kGauge, "", "",
      "The setting workloads.max_series. Workloads that do not fit are counted as overflow."},
     write_figure<&ledger::LedgerSnapshot::max_series>},
    {{"wavemeter_workloads_waiting_for_name", Type::kGauge, "", "",
      "Containers whose usage is held back until their pod's name is known."},
     [](const Scrape& scrape, Writer& out) { out.sample(scrape.snapshot().registry.waiting_for_name); }},
    {{"wavemeter_untracked_processes", Type::kGauge, "", "",
      "Processes on a device that are past the limit of process accounts or series. Their workloads lose nothing."},
     write_figure<&ledger::LedgerSnapshot::untracked_processes>},
};

}  // namespace

Section workload_families() {
  return {.title = "Workloads",
          .introduction =
              "Who used each device; [attribution.md](attribution.md) says how far the shares can be trusted. "
              "The `amdgpu_process_` families need `--collector.processes`.",
          .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
