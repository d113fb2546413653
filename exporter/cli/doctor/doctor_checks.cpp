#include "exporter/cli/doctor/doctor_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "exporter/cli/common/text_layout.h"
#include "pm4/event_traits.h"

namespace wavemeter::cli {
namespace {

using status::GpuView;
using status::NodeView;

constexpr double kCelsiusMargin = 5;
constexpr double kLeastFreeVram = 0.02;

struct Source {
  std::string_view collector;
  std::string_view check;
  Verdict when_down;
  std::string_view when_up;
};

// In the order of the report. Without one of those that only warn, counts and shares are still right.
constexpr std::array kSources = {
    Source{"devices", "devices", Verdict::kFail, "The driver lists the GPUs."},
    Source{"sampler", "rocr", Verdict::kFail, "ROCr loads and starts."},
    Source{"counters", "counters", Verdict::kFail, "ROCr sees the GPU, and the GPU runs our packets."},
    Source{"profiler_ioctl", "profiler_ioctl", Verdict::kFail, ""},
    Source{"power_state", "power_state", Verdict::kFail, "No event is withheld, and none has stood still under load."},
    Source{"activity", "processes", Verdict::kFail, "KFD's list of processes can be read."},
    Source{"ebpf", "ebpf", Verdict::kFail, "The probes are loaded."},
    Source{"drm_jobs", "drm_jobs", Verdict::kWarn, "The DRM scheduler is traced."},
    Source{"podresources", "kubelet", Verdict::kWarn, "The kubelet answers."},
    Source{"container_logs", "pod_names", Verdict::kWarn, "Pods can be named."},
    Source{"sensors", "sensors", Verdict::kFail, "The sensors can be read."},
    Source{"gpu_metrics", "gpu_metrics", Verdict::kWarn, "The firmware's metrics table is understood."},
};

Check check_source(const Source& source, const SourceStatus& status, bool in_kubernetes) {
  Check check{.name = std::string(source.check),
              .gpu = status::device_name(status.gpu, status.partition),
              .reason = status.reason,
              .detail = status.detail.empty() && status.up ? std::string(source.when_up) : sentence(status.detail),
              .remedy = sentence(status.remedy)};
  if (status.reason == "not_in_rocr" || status.reason == "old_rocr") check.name = "rocr";
  if (status.reason == "no_socket" && !in_kubernetes) {
    return {check.name, "", Verdict::kSkip, status.reason, "None runs here, and only Kubernetes needs one."};
  }
  if (is_resting(status)) {
    check.verdict = Verdict::kSkip;
  } else if (status.up) {
    check.verdict = status.remedy.empty() ? Verdict::kOk : Verdict::kWarn;
  } else {
    // Many machines have an integrated GPU beside the ones that matter.
    const bool by_design = status.reason == "unsupported_target" || status.reason == "time_slicing";
    check.verdict = by_design ? Verdict::kWarn : source.when_down;
  }
  return check;
}

bool is_loaded(const GpuView& before, const GpuView& now) {
  const auto active_seconds = [](const GpuView& gpu) {
    double sum = 0;
    for (const status::WorkloadView& workload : gpu.workloads) sum += workload.usage.active_seconds;
    return sum;
  };
  return growth_of("sq_waves", before, now) > 0U || active_seconds(now) > active_seconds(before);
}

// Those that any load moves, and that are still at zero.
std::vector<std::string> silent_events(const GpuView& gpu) {
  std::vector<std::string> names;
  for (const status::EventView& event : gpu.events) {
    if (pm4::must_move_under_load(event.name) && event.counts && event.counts->total == 0) names.push_back(event.name);
  }
  return names;
}

Check check_gpu_counts(const GpuView& before, const GpuView& now, bool has_power_state) {
  const auto finding = [&](Verdict verdict, std::string reason, std::string detail, std::string remedy = "") {
    return Check{"counts", now.name(), verdict, std::move(reason), std::move(detail), std::move(remedy)};
  };
  std::set<std::string> stuck;
  for (const status::EventView& event : now.events) {
    // Those that are withheld for the power state are reported under its name.
    if (event.stuck && !now.skipped.contains(event.name)) stuck.insert(event.name);
  }
  // Our own reads keep the clock running, so this one needs no load.
  const bool slept = now.gfxoff_restarts > before.gfxoff_restarts;
  if (!slept && growth_of("grbm_count", before, now) == 0U) stuck.insert("grbm_count");
  if (!stuck.empty()) {
    return finding(Verdict::kFail, "stuck", fmt::format("Stuck at zero: {}.", fmt::join(stuck, ", ")),
                   has_power_state ? "Try again with --counters.power-state standard, which pins the clocks."
                                   : "Report a bug with this output.");
  }
  const auto counted = [&](const status::EventView& event) { return growth_of(event.name, before, now).has_value(); };
  if (!slept && std::ranges::none_of(now.events, counted)) {
    return finding(Verdict::kFail, "not_read", "No read of the counters was kept while doctor watched.",
                   "Look at wavemeter_counters_* and at the kernel's log.");
  }
  const auto silent = silent_events(now);
  if (silent.empty()) return finding(Verdict::kOk, "ok", "Every event that load must move has moved.");
  if (!is_loaded(before, now)) {
    return finding(Verdict::kOk, "idle",
                   "The counters are read. Only load, as from --self-test, shows that all count.");
  }
  return finding(Verdict::kWarn, "silent", fmt::format("Still at zero: {}.", fmt::join(silent, ", ")),
                 "Run with --self-test, which brings a load that must move them.");
}

void describe_temperatures(const status::SensorView& sensors, std::vector<std::string>& facts, Check& check) {
  for (const auto& [sensor, celsius] : sensors.celsius) {
    facts.push_back(fmt::format("{} {:.0f} C", sensor, celsius));
    const auto limit = sensors.critical_celsius.find(sensor);
    if (limit == sensors.critical_celsius.end() || celsius < limit->second - kCelsiusMargin) continue;
    facts.back() += fmt::format(" (critical at {:.0f})", limit->second);
    check.reason = "hot";
    check.remedy = "Check the fans and the airflow.";
  }
}

Check preflight_of(const GpuView& gpu, size_t workloads) {
  const status::SensorView& sensors = gpu.sensors;
  Check check{.name = "preflight", .gpu = gpu.gpu, .reason = "ok"};
  std::vector<std::string> facts;
  if (sensors.vram_used_bytes && sensors.vram_total_bytes) {
    const double free = std::max(0.0, *sensors.vram_total_bytes - *sensors.vram_used_bytes);
    facts.push_back(fmt::format("{} of {} GiB VRAM free", gibibytes(free), gibibytes(*sensors.vram_total_bytes)));
    // An APU's carve-out is often full, and what does not fit goes to GTT at no cost.
    if (!gpu.apu && free < kLeastFreeVram * *sensors.vram_total_bytes) {
      check.reason = "vram_full";
      check.remedy = "\"wavemeter top\" shows who holds the VRAM.";
    }
  }
  if (sensors.busy_ratio) facts.push_back(fmt::format("{:.0f}% busy", 100 * *sensors.busy_ratio));
  facts.push_back(fmt::format("{} workload{}", workloads, workloads == 1 ? "" : "s"));
  if (sensors.watts) facts.push_back(fmt::format("{:.0f} W", *sensors.watts));
  if (!sensors.throttled_by) {
    facts.emplace_back("throttling unknown");
  } else if (sensors.throttled_by->empty()) {
    facts.emplace_back("not throttled");
  } else {
    facts.push_back(fmt::format("throttled by {}", fmt::join(*sensors.throttled_by, " and ")));
    check.reason = "throttled";
    check.remedy = "A power limit is usual at full load. For any other cause, check the cooling and the supply.";
  }
  describe_temperatures(sensors, facts, check);
  check.verdict = check.remedy.empty() ? Verdict::kOk : Verdict::kWarn;
  check.detail = fmt::format("{}.", fmt::join(facts, ", "));
  return check;
}

}  // namespace

std::optional<uint64_t> growth_of(std::string_view event, const GpuView& before, const GpuView& now) {
  const status::EventView* first = before.find(event);
  const status::EventView* last = now.find(event);
  if (last == nullptr || !last->counts || last->seconds <= (first != nullptr ? first->seconds : 0)) return std::nullopt;
  return last->counts->total -
         std::min(last->counts->total, first != nullptr && first->counts ? first->counts->total : 0);
}

std::vector<Check> check_sources(const NodeView& view, bool in_kubernetes) {
  std::vector<Check> checks;
  for (const Source& source : kSources) {
    for (const SourceStatus& status : view.collectors) {
      if (status.collector == source.collector) checks.push_back(check_source(source, status, in_kubernetes));
    }
  }
  for (const SourceStatus& status : view.collectors) {
    if (std::ranges::count(kSources, status.collector, &Source::collector) != 0) continue;
    checks.push_back(check_source({status.collector, status.collector, Verdict::kWarn, "It works."}, status, true));
  }
  return checks;
}

std::vector<Check> check_counts(const NodeView& before, const NodeView& now) {
  std::vector<Check> checks;
  for (const GpuView& gpu : now.gpus) {
    const GpuView* earlier = before.find(gpu.name());
    if (!gpu.counting || earlier == nullptr) continue;
    checks.push_back(check_gpu_counts(*earlier, gpu, now.status_of("power_state", gpu) != nullptr));
  }
  return checks;
}

bool may_be_stuck(const NodeView& before, const NodeView& now) {
  return std::ranges::any_of(check_counts(before, now),
                             [](const Check& check) { return check.reason == "silent" || check.reason == "not_read"; });
}

std::vector<Check> check_health(const NodeView& view) {
  std::vector<Check> checks;
  for (const status::HealthView& each : view.health) {
    if (!each.healthy) checks.push_back({"health", each.gpu, Verdict::kSkip, "unknown", "Its sensors are silent."});
    if (each.healthy == true)
      checks.push_back({"health", each.gpu, Verdict::kOk, "ok", "No fault of the GPU is known."});
    for (const status::Problem& problem : each.problems) {
      checks.push_back({"health", each.gpu, problem.critical ? Verdict::kFail : Verdict::kWarn, problem.reason,
                        problem.detail, problem.remedy});
    }
  }
  return checks;
}

std::vector<Check> check_preflight(const NodeView& view) {
  std::map<std::string, std::set<uint64_t>> workloads;
  for (const GpuView& gpu : view.gpus) {
    for (const status::WorkloadView& workload : gpu.workloads) {
      if (workload.usage.present) workloads[gpu.gpu].insert(workload.id);
    }
  }
  std::vector<Check> checks;
  for (const GpuView& gpu : view.gpus) {
    if (checks.empty() || checks.back().gpu != gpu.gpu) checks.push_back(preflight_of(gpu, workloads[gpu.gpu].size()));
  }
  return checks;
}

}  // namespace wavemeter::cli
