#include <deque>
#include <map>

#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/event_series.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using accounting::AccountingSnapshot;

// One workload's or process's series on one device.
struct Row {
  const Labels& device;
  const Labels& owner;
  const Usage& usage;
};

void add_rows(const Scrape& scrape, const Labels& owner, const std::vector<Usage>& devices, std::vector<Row>& rows) {
  for (const Usage& usage : devices) {
    if (const Labels* device = scrape.device(usage.device)) rows.push_back({*device, owner, usage});
  }
}

struct Workloads {
  std::vector<Row> rows;

  explicit Workloads(const Scrape& scrape) {
    for (const auto& workload : scrape.snapshot().accounting.workloads) {
      add_rows(scrape, *scrape.workload(workload->id), workload->devices, rows);
    }
  }
};

struct Processes {
  std::vector<Row> rows;
  std::deque<Labels> owners;

  explicit Processes(const Scrape& scrape) {
    for (const auto& process : scrape.snapshot().accounting.processes) {
      const Labels* workload = process->has_series ? scrape.workload(process->workload) : nullptr;
      if (workload == nullptr) continue;
      const Labels& owner = owners.emplace_back(*workload).add("pid", process->key.pid).add("comm", process->comm);
      add_rows(scrape, owner, process->devices, rows);
    }
  }
};

template <typename Accounts>
void write_events(const Scrape& scrape, Writer& out) {
  const Accounts accounts(scrape);
  const counters::CounterSnapshot& counters = scrape.snapshot().counters;
  EventSeries series;
  for (const Row& row : accounts.rows) {
    const bool gone = counters.find(row.usage.device) == nullptr;
    for (const EventCounts& counts : row.usage.events) {
      if (gone || counters.is_published(row.usage.device, counts.layout->event))
        series.add(counts, row.device, &row.owner);
    }
  }
  series.write(out);
}

void write_uncertain(const Scrape& scrape, Writer& out) {
  const Workloads workloads(scrape);
  const counters::CounterSnapshot& counters = scrape.snapshot().counters;
  std::map<std::string_view, std::vector<std::pair<const Row*, uint64_t>>> by_event;
  for (const Row& row : workloads.rows) {
    const bool gone = counters.find(row.usage.device) == nullptr;
    for (const auto& [event, count] : row.usage.uncertain) {
      if (gone || counters.is_published(row.usage.device, event)) by_event[event].emplace_back(&row, count);
    }
  }
  for (const auto& [event, samples] : by_event) {
    out.begin_event(event);
    for (const auto& [row, count] : samples) out.sample(count, row->device, row->owner);
  }
}

template <typename Accounts>
void write_active_time(const Scrape& scrape, Writer& out) {
  std::array<Labels, kMethods.size()> methods;
  for (size_t index = 0; index < methods.size(); ++index) methods[index].add("method", name_of(kMethods[index]));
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

template <std::optional<Duration> Usage::* Time>
void write_time(const Scrape& scrape, Writer& out) {
  const Workloads workloads(scrape);
  for (const Row& row : workloads.rows) out.sample(row.usage.*Time, row.device, row.owner);
}

void write_owners(const Scrape& scrape, Writer& out) {
  for (const auto& workload : scrape.snapshot().accounting.workloads) {
    const JobOwner& owner = workload->identity.owner;
    if (owner == JobOwner{}) continue;
    out.sample(1, *scrape.workload(workload->id),
               Labels("job_user", owner.user).add("job_account", owner.account).add("job_partition", owner.partition));
  }
}

template <size_t AccountingSnapshot::* Figure>
void write_figure(const Scrape& scrape, Writer& out) {
  out.sample(scrape.snapshot().accounting.*Figure);
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_workload_<event>_total", Type::kCounter, "", "device workload dimensions",
      "The workload's share of the hardware event <event>."},
     write_events<Workloads>},
    {{"amdgpu_workload_uncertain_<event>_total", Type::kCounter, "", "device workload",
      "The part of the workload's share of <event> that may belong to a neighbour."},
     write_uncertain},
    {{"amdgpu_workload_active_seconds_total", Type::kCounter, "seconds", "device workload method",
      "Time in which the workload had work outstanding, split where it overlapped with others, by the method that "
      "divided the counts: exclusive, sole, packets or estimated."},
     write_active_time<Workloads>},
    {{"amdgpu_workload_waiting_seconds_total", Type::kCounter, "seconds", "device workload",
      "Time in which the workload had packets outstanding that only waited, at a barrier or in HIP's polling kernel."},
     write_time<&Usage::waiting>},
    {{"amdgpu_workload_allocated_seconds_total", Type::kCounter, "seconds", "device workload",
      "Time for which the kubelet or Slurm reserved the device for the workload, split where several held it."},
     write_time<&Usage::allocated>},
    {{"amdgpu_workload_packets_total", Type::kCounter, "", "device workload",
      "AQL packets that the workload submitted to its ROCm queues, barriers included."},
     write_quantity<Workloads, &Usage::packets>},
    {{"amdgpu_workload_jobs_total", Type::kCounter, "", "device workload",
      "Jobs that the workload submitted to the DRM scheduler: Vulkan, OpenGL and video."},
     write_quantity<Workloads, &Usage::jobs>},
    {{"amdgpu_workload_vram_bytes", Type::kGauge, "bytes", "device workload", "VRAM that the workload holds."},
     write_quantity<Workloads, &Usage::vram_bytes>},
    {{"amdgpu_workload_gtt_bytes", Type::kGauge, "bytes", "device workload",
      "System memory that the workload holds through the GPU. On an APU that is most of its memory."},
     write_quantity<Workloads, &Usage::gtt_bytes>},
    {{"amdgpu_workload_info", Type::kInfo, "", "workload job_user job_account job_partition",
      "Who answers for a Slurm job, as its prolog told."},
     write_owners},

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
    {{"amdgpu_process_gtt_bytes", Type::kGauge, "bytes", "device workload pid comm",
      "System memory that the process holds through the GPU."},
     write_quantity<Processes, &Usage::gtt_bytes>},

    {{"wavemeter_workloads", Type::kGauge, "", "", "Workloads with series of their own, retained ones included."},
     write_figure<&AccountingSnapshot::workload_count>},
    {{"wavemeter_workloads_limit", Type::kGauge, "", "",
      "The setting workloads.max_workloads. Finished workloads make room; past that, usage is counted as overflow."},
     write_figure<&AccountingSnapshot::max_workloads>},
    {{"wavemeter_workload_series", Type::kGauge, "", "", "Series set aside for those workloads."},
     write_figure<&AccountingSnapshot::series_count>},
    {{"wavemeter_workload_series_limit", Type::kGauge, "", "",
      "The setting workloads.max_series. Workloads that do not fit are counted as overflow."},
     write_figure<&AccountingSnapshot::max_series>},
    {{"wavemeter_workloads_waiting_for_name", Type::kGauge, "", "",
      "Containers whose usage is held back until their pod's name is known."},
     write_figure<&AccountingSnapshot::waiting_for_name>},
    {{"wavemeter_untracked_processes", Type::kGauge, "", "",
      "Processes on a device that are past the limit of process totals or series. Their workloads lose nothing."},
     write_figure<&AccountingSnapshot::untracked_processes>},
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
