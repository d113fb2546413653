#include "exporter/status/json.h"

#include <nlohmann/json.hpp>

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    if (!in.is_null()) value = in.get<T>();
  }
};

namespace wavemeter {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceStatus, collector, gpu, partition, up, reason, detail, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Board, target, compute_units, simds, xccs, clock_mhz, memory_bits, memory_clock_mhz,
                                   partitions)
}  // namespace wavemeter

namespace wavemeter::figures {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, name, title, unit, value, of_peak, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, word, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Assessment, figures, verdict)
}  // namespace wavemeter::figures

namespace wavemeter::pm4 {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Topology, xccs, shader_engines, arrays_per_engine, compute_units, active_wgps,
                                   l2_channels)

// Such as {"se": 2, "sa": 1, "wgp": 3}.
static void to_json(nlohmann::json& out, const Location& location) {
  out = nlohmann::json::object();
  for (const Dimension dimension : kDimensions) {
    if (location.has(dimension)) out[name_of(dimension)] = location[dimension];
  }
}

static void from_json(const nlohmann::json& in, Location& location) {
  for (const Dimension dimension : kDimensions) {
    if (const auto index = in.find(name_of(dimension)); index != in.end()) index->get_to(location[dimension]);
  }
}

}  // namespace wavemeter::pm4

namespace wavemeter::status {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, event, total, uncertain, dimensions, cells, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EventView, name, block, unit, meaning, seconds, stuck, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UsageView, active_seconds, estimated_seconds, waiting_seconds, method, present,
                                   vram_bytes, gtt_bytes, packets, active_joules, idle_joules, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkloadView, id, kind, name, watts, usage, assessment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProcessView, pid, start_ticks, comm, workload, ancestors, usage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SensorView, watts, busy_ratio, clock_hertz, vram_used_bytes, vram_total_bytes,
                                   gtt_used_bytes, gtt_total_bytes, celsius, critical_celsius, throttled_by,
                                   performance_level, split_seconds, idle_watts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BusyView, seconds, measured_seconds, last_ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuView, gpu, partition, model, target, apu, render_minor, kfd_id, max_clock_mhz,
                                   cp_firmware, board, topology, counting, passes, window_seconds, last_read_seconds,
                                   totals_seconds, gfxoff_restarts, busy, sensors, events, skipped, workloads,
                                   processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, reason, detail, remedy, critical)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HealthView, gpu, model, healthy, problems)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeView, node, monotonic_seconds, ready, rocr_library, rocr_version, opaque_queues,
                                   sampler_pid, collectors, gpus, health, lists_processes)

namespace {

std::string dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string format_json(const NodeView& view) { return dump(view); }

std::string json_string(std::string_view bytes) { return dump(bytes); }

Result<NodeView> parse_json(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<NodeView>();
  } catch (const nlohmann::json::exception& error) {
    return fail("the daemon's status cannot be read, perhaps because it is another version: {}", error.what());
  }
}

}  // namespace wavemeter::status
