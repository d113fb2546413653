// Names, units and labels follow docs/configuration/metricslist.md of ROCm/device-metrics-exporter, as of afd0fe81.
#include <algorithm>
#include <deque>

#include "base/text.h"
#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/catalogue.h"

namespace wavemeter::catalogue {
namespace {

using sensors::Quantity;
using sensors::Sample;
using enum sensors::Quantity;
using Value = std::optional<double>;

constexpr double kMebi = 1 << 20;
constexpr double kWaveSlotsPerCu = 32;

// What AMD's exporter calls a GPU: a device.
struct Gpu {
  const Snapshot& snapshot;
  const health::GpuHealth& health;
  const Device& device;
  const sensors::SocketSensors& socket;  // empty on all partitions but the first
  const RecentUse& recent;
  Labels labels;

  ComputeNode size() const { return device.compute.value_or(ComputeNode{}); }
  Value rate(std::string_view event) const {
    const auto found = recent.rates.find(event);
    return found != recent.rates.end() ? Value(found->second) : std::nullopt;
  }
  // Of the busiest XCC, or of the mean one where the configuration sums them.
  Value busy_cycles() const {
    const std::vector<double>& rates = recent.busy_cycle_rates;
    if (rates.empty()) return std::nullopt;
    return std::ranges::max(rates) * static_cast<double>(rates.size()) / size().xccs;
  }
};

// Whatever rests on something that was not measured is not measured either.
Value operator*(Value value, Value factor) { return value && factor ? Value(*value * *factor) : std::nullopt; }
Value operator/(Value value, Value divisor) { return value && divisor > 0 ? Value(*value / *divisor) : std::nullopt; }

struct Row;
using Write = void (*)(const Row& row, const Gpu& gpu, Writer& out);

struct Row {
  std::string_view name;
  std::string_view help;
  Write write = nullptr;
  // For the functions that several rows share.
  Quantity quantity = kPower;
  std::string_view which = {};  // a sample's name or detail, or an event
  double scale = 1;
};

void sensor(const Row& row, const Gpu& gpu, Writer& out) {
  out.sample(gpu.socket.value(row.quantity, row.which) * row.scale, gpu.labels);
}

// The boards that can be partitioned are those whose firmware gives the power of an instant.
template <bool OfAnInstant>
void power(const Row& row, const Gpu& gpu, Writer& out) {
  if (gpu.device.nameplate.compute_partition.empty() != OfAnInstant) sensor(row, gpu, out);
}

template <Quantity Used>
void free_memory(const Row& row, const Gpu& gpu, Writer& out) {
  const Value total = gpu.socket.value(row.quantity);
  const Value used = gpu.socket.value(Used);
  if (total && used) out.sample((*total - *used) / kMebi, gpu.labels);
}

void energy_used(const Row& /*row*/, const Gpu& gpu, Writer& out) {
  const auto& sockets = gpu.snapshot.accounting.sockets;
  const auto socket = std::ranges::find(sockets, gpu.device.gpu, &energy::SocketEnergy::gpu);
  if (socket != sockets.end() && gpu.device.partition.value_or(0) == 0) out.sample(socket->energy.total(), gpu.labels);
}

void ecc_total(const Row& row, const Gpu& gpu, Writer& out) {
  Value total;
  for (const Sample& sample : gpu.socket.samples) {
    if (sample.quantity == kEccErrors && sample.detail == row.which) add_to(total, sample.value);
  }
  out.sample(total, gpu.labels);
}

void hbm_stacks(const Row& /*row*/, const Gpu& gpu, Writer& out) {
  constexpr std::string_view kStack = "hbm";
  for (const Sample& sample : gpu.socket.samples) {
    if (sample.quantity != kPartTemperature || !sample.name.starts_with(kStack)) continue;
    out.sample(sample.value, gpu.labels, Labels("hbm_index", sample.name.substr(kStack.size())));
  }
}

void clocks(const Row& /*row*/, const Gpu& gpu, Writer& out) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {"sclk", "system"}, {"mclk", "memory"}, {"vclk", "video"}, {"socclk", "soc"}, {"fclk", "data"}};
  int64_t index = 0;
  for (const auto& [clock, type] : kTypes) {
    out.sample(gpu.socket.value(kClock, clock) / 1e6, gpu.labels,
               Labels("clock_type", type).add("clock_index", index++));
  }
}

void xgmi_links(const Row& row, const Gpu& gpu, Writer& out) {
  for (const Sample& sample : gpu.socket.samples) {
    if (sample.quantity != kXgmiBytes || sample.detail != row.which) continue;
    out.sample(sample.value / 1024, gpu.labels, Labels("link_index", sample.name));
  }
}

// The firmware's figure where it has one for each XCC, else the device's busy time in proportion to their cycles.
void xccs(const Row& /*row*/, const Gpu& gpu, Writer& out) {
  const sensors::SocketSensors* socket = gpu.snapshot.sensors.find(gpu.device.gpu);
  const std::vector<double>& cycles = gpu.recent.busy_cycle_rates;
  const uint32_t count = gpu.size().xccs;
  for (uint32_t xcc = 0; xcc < count; ++xcc) {
    const std::string in_socket = std::to_string((gpu.device.partition.value_or(0) * count) + xcc);
    Value busy = socket != nullptr ? socket->value(kXccBusy, in_socket) : std::nullopt;
    if (!busy && count == 1) busy = gpu.recent.busy;
    if (!busy && cycles.size() == count) busy = gpu.recent.busy * (Value(cycles[xcc]) / gpu.busy_cycles()).value_or(0);
    out.sample(busy * 100.0, gpu.labels, Labels().add("xcc_index", xcc));
  }
}

// The formulas are those of pm4/data/formulas.table.
Value per_busy_cycle(const Gpu& gpu, std::string_view event, double units) {
  return gpu.rate(event) / (gpu.busy_cycles() * units);
}

Value vector_percent(const Gpu& gpu) {
  const Value by_cu = per_busy_cycle(gpu, "sq_active_inst_valu", gpu.size().compute_units);
  return (by_cu ? by_cu : per_busy_cycle(gpu, "sq_inst_cycles_valu", gpu.size().simds / 4.0)) * 100.0;
}

// Where CUs' busy cycles are counted, sq_wave_cycles ticks once in four.
Value waves_per_active_cu(const Gpu& gpu) { return gpu.rate("sq_wave_cycles") * 4.0 / gpu.rate("sq_busy_cu_cycles"); }
Value active_cus(const Gpu& gpu) { return per_busy_cycle(gpu, "sq_busy_cu_cycles", gpu.size().compute_units); }
Value waves_per_cu(const Gpu& gpu) { return waves_per_active_cu(gpu) * active_cus(gpu); }
Value occupancy_percent(const Gpu& gpu) { return waves_per_cu(gpu) * (100 / kWaveSlotsPerCu); }
Value busy_percent(const Gpu& gpu) { return gpu.recent.busy * 100.0; }
Value cu_busy(const Gpu& gpu) {
  return gpu.rate("sq_busy_cu_cycles") == 0 ? Value(0) : gpu.recent.busy * active_cus(gpu);
}
Value matrix_percent(const Gpu& gpu) {
  return per_busy_cycle(gpu, "sq_valu_mfma_busy_cycles", gpu.size().simds) * 100.0;
}
Value healthy(const Gpu& gpu) { return gpu.health.healthy(); }

template <Value (*Of)(const Gpu&)>
void derived(const Row& /*row*/, const Gpu& gpu, Writer& out) {
  out.sample(Of(gpu), gpu.labels);
}

// AMD's exporter counts for a millisecond.
void count(const Row& row, const Gpu& gpu, Writer& out) { out.sample(gpu.rate(row.which) / 1e3, gpu.labels); }

void operations(const Row& row, const Gpu& gpu, Writer& out) {
  double sum = 0;
  bool whole = true;
  const auto add = [&](std::string_view kind, std::string_view format, double each) {
    const Value rate = gpu.rate(fmt::format("sq_insts_valu_{}_{}", kind, format));
    whole = whole && rate;
    sum += each * rate.value_or(0);
  };
  for (const char* kind : {"add", "mul", "trans"}) add(kind, row.which, 64);
  add("fma", row.which, 2 * 64);
  add("mfma_mops", row.which, 512);
  if (row.which == "f16") add("mfma_mops", "bf16", 512);
  if (whole) out.sample(sum / 1e3, gpu.labels);
}

// Neighbours with the same text share a row of the reference.
constexpr std::string_view kWatts = "Watts: of an instant from MI300 on, else averaged, and whichever the board has.";
constexpr std::string_view kActivity = "The firmware's busy percentage of the shaders, and of the memory controller.";
constexpr std::string_view kMebibytes = "MiB.";
constexpr std::string_view kCelsius = "Degrees Celsius; each HBM stack's by hbm_index.";
constexpr std::string_view kErrors = "ECC errors. Each block has its own family too, such as gpu_ecc_correct_umc.";
constexpr std::string_view kSpeed = "GT/s.";
constexpr std::string_view kLinkErrors = "Errors of the PCIe link.";
constexpr std::string_view kXgmi = "KiB that were read and written, by link_index.";
constexpr std::string_view kVector = "Percent of the busy cycles in which the vector units worked.";
constexpr std::string_view kOccupancy = "Waves in a CU, in a CU that has any, and as a percentage of its slots.";
constexpr std::string_view kCount = "The mean count in a millisecond.";
constexpr std::string_view kOperations = "Mean operations in a millisecond. They need the presets flops and matrix.";

constexpr Row kRows[] = {
    {"gpu_health", "amdgpu_healthy, on each partition.", derived<healthy>},
    {"gpu_package_power", kWatts, power<true>, kPower},
    {"gpu_average_package_power", kWatts, power<false>, kPower},
    {"gpu_power_usage", kWatts, sensor, kPower},
    {"gpu_energy_consumed", "Microjoules.", energy_used},
    {"gpu_gfx_activity", kActivity, sensor, kBusy, "", 100},
    {"gpu_umc_activity", kActivity, sensor, kMemoryBusy, "", 100},
    {"gpu_gfx_busy_instantaneous", "Percent busy, by xcc_index.", xccs},
    {"gpu_total_vram", kMebibytes, sensor, kVramTotal, "", 1 / kMebi},
    {"gpu_used_vram", kMebibytes, sensor, kVramUsed, "", 1 / kMebi},
    {"gpu_free_vram", kMebibytes, free_memory<kVramUsed>, kVramTotal},
    {"gpu_total_gtt", kMebibytes, sensor, kGttTotal, "", 1 / kMebi},
    {"gpu_used_gtt", kMebibytes, sensor, kGttUsed, "", 1 / kMebi},
    {"gpu_free_gtt", kMebibytes, free_memory<kGttUsed>, kGttTotal},
    {"gpu_edge_temperature", kCelsius, sensor, kTemperature, "edge"},
    {"gpu_junction_temperature", kCelsius, sensor, kTemperature, "junction"},
    {"gpu_memory_temperature", kCelsius, sensor, kTemperature, "mem"},
    {"gpu_hbm_temperature", kCelsius, hbm_stacks},
    {"gpu_clock", "MHz, by clock_type and clock_index.", clocks},
    {"gpu_ecc_correct_total", kErrors, ecc_total, kEccErrors, "correctable"},
    {"gpu_ecc_uncorrect_total", kErrors, ecc_total, kEccErrors, "uncorrectable"},
    {"gpu_ecc_deferred_total", kErrors, ecc_total, kEccErrors, "deferred"},
    {"pcie_speed", kSpeed, sensor, kPcieSpeed, "", 1e-9},
    {"pcie_max_speed", kSpeed, sensor, kPcieMaxSpeed, "", 1e-9},
    {"pcie_bandwidth", "Mb/s.", sensor, kPcieTraffic, "", 8e-6},
    {"pcie_replay_count", kLinkErrors, sensor, kPcieReplays},
    {"pcie_replay_rollover_count", kLinkErrors, sensor, kPcieReplayRollovers},
    {"pcie_recovery_count", kLinkErrors, sensor, kPcieRecoveries},
    {"pcie_nack_sent_count", kLinkErrors, sensor, kPcieNaks, "sent"},
    {"pcie_nack_received_count", kLinkErrors, sensor, kPcieNaks, "received"},
    {"gpu_xgmi_link_rx", kXgmi, xgmi_links, kXgmiBytes, "read"},
    {"gpu_xgmi_link_tx", kXgmi, xgmi_links, kXgmiBytes, "write"},
    {"gpu_prof_gui_util_percent", "Percent of the time with work.", derived<busy_percent>},
    {"gpu_prof_simd_utilization", "Share of the CUs' time with a wave, from 0 to 1.", derived<cu_busy>},
    {"gpu_prof_sm_active", kVector, derived<vector_percent>},
    {"gpu_prof_valu_pipe_issue_util", kVector, derived<vector_percent>},
    {"gpu_prof_tensor_active_percent", "The same of the matrix units.", derived<matrix_percent>},
    {"gpu_prof_occupancy_per_cu", kOccupancy, derived<waves_per_cu>},
    {"gpu_prof_occupancy_per_active_cu", kOccupancy, derived<waves_per_active_cu>},
    {"gpu_prof_occupancy_percent", kOccupancy, derived<occupancy_percent>},
    {.name = "gpu_prof_grbm_count", .help = kCount, .write = count, .which = "grbm_count"},
    {.name = "gpu_prof_grbm_gui_active", .help = kCount, .write = count, .which = "grbm_busy"},
    {.name = "gpu_prof_sq_waves", .help = kCount, .write = count, .which = "sq_waves"},
    {.name = "gpu_prof_cpc_cpc_stat_busy", .help = kCount, .write = count, .which = "cpc_busy"},
    {.name = "gpu_prof_cpc_cpc_stat_stall", .help = kCount, .write = count, .which = "cpc_stall"},
    {.name = "gpu_prof_total_16_ops", .help = kOperations, .write = operations, .which = "f16"},
    {.name = "gpu_prof_total_32_ops", .help = kOperations, .write = operations, .which = "f32"},
    {.name = "gpu_prof_total_64_ops", .help = kOperations, .write = operations, .which = "f64"},
};

constexpr exposition::Family kDevices{.name = "gpu_nodes_total", .help = "Devices on the node."};

Labels node_labels(const Snapshot& snapshot) {
  return Labels("hostname", snapshot.node_name).add_unless_empty("cluster_name", snapshot.dme->cluster_name);
}

void add_labels(Gpu& gpu, int64_t number) {
  const Device& device = gpu.device;
  const Nameplate& plate = device.nameplate;
  const auto mode = [](const std::string& name) { return name.empty() ? "none" : to_lower(name); };
  const std::string address = fmt::format("{}/{}", device.gpu, device.partition.value_or(0));
  gpu.labels.add("gpu_id", number)
      .add("gpu_uuid", device.uuid.empty() ? gpu.snapshot.node_name + "/" + address : device.uuid)
      .add_unless_empty("serial_number", plate.serial_number)
      .add("card_model", plate.part_number.empty() ? device.model : plate.part_number)
      .add("card_series", device.model)
      .add("card_vendor", "AMD")
      .add_unless_empty("driver_version", plate.driver_version)
      .add_unless_empty("vbios_version", plate.vbios_version)
      .add("gpu_partition_id", device.partition.value_or(0))
      .add("gpu_compute_partition_type", mode(plate.compute_partition))
      .add("gpu_memory_partition_type", mode(plate.memory_partition));
  for (const auto& workload : gpu.snapshot.accounting.workloads) {
    if (workload->id != gpu.recent.owner) continue;
    const Identity& owner = workload->identity;
    gpu.labels.add_unless_empty("pod", owner.labels.pod)
        .add_unless_empty("namespace", owner.labels.pod_namespace)
        .add_unless_empty("container", owner.labels.container)
        .add_unless_empty("job_id", owner.labels.job_id)
        .add_unless_empty("job_user", owner.owner.user)
        .add_unless_empty("job_partition", owner.owner.partition);
  }
}

// One that has gone stays in the list, so that the others keep their numbers.
std::deque<Gpu> gpus_of(const Snapshot& snapshot) {
  static const sensors::SocketSensors kNoSensors;
  static const RecentUse kNoUse;
  std::deque<Gpu> gpus;
  for (const health::GpuHealth& health : snapshot.health) {
    const sensors::SocketSensors* socket = snapshot.sensors.find(health.gpu);
    for (const Device& device : health.devices) {
      const bool has_sensors = socket != nullptr && device.partition.value_or(0) == 0;
      const auto recent = snapshot.recent.find(device.id);
      gpus.push_back({snapshot, health, device, has_sensors ? *socket : kNoSensors,
                      recent != snapshot.recent.end() ? recent->second : kNoUse, node_labels(snapshot)});
      add_labels(gpus.back(), std::ssize(gpus) - 1);
    }
  }
  return gpus;
}

// The driver's names of blocks are AMD's exporter's, but for the PCIe interface.
void write_ecc_blocks(const Row& row, const std::string& total_name, const std::deque<Gpu>& gpus, Writer& out) {
  constexpr std::string_view kBlocks =
      "umc sdma gfx mmhub athub pcie_bif hdp xgmi_wafl df smn sem mp0 mp1 fuse mca vcn jpeg ih mpio";
  for (const std::string_view block : split(kBlocks, ' ')) {
    const std::string name =
        total_name.substr(0, total_name.rfind('_') + 1).append(block == "pcie_bif" ? "bif" : block);
    out.begin({.name = name, .help = "ECC errors of one block."});
    for (const Gpu& gpu : gpus) {
      for (const Sample& sample : gpu.socket.samples) {
        if (sample.quantity == kEccErrors && sample.name == block && sample.detail == row.which)
          out.sample(sample.value, gpu.labels);
      }
    }
  }
}

}  // namespace

void write_dme(const Snapshot& snapshot, Writer& out) {
  const std::deque<Gpu> gpus = gpus_of(snapshot);
  std::string name = snapshot.dme->prefix + std::string(kDevices.name);
  out.begin({.name = name, .help = kDevices.help});
  out.sample(snapshot.devices.size(), node_labels(snapshot));
  for (const Row& row : kRows) {
    name = snapshot.dme->prefix + std::string(row.name);
    out.begin({.name = name, .help = row.help});
    for (const Gpu& gpu : gpus) row.write(row, gpu, out);
    if (row.quantity == kEccErrors) write_ecc_blocks(row, name, gpus, out);
  }
  out.finish();
}

std::vector<exposition::Family> dme_families() {
  std::vector<exposition::Family> families = {kDevices};
  for (const Row& row : kRows) families.push_back({.name = row.name, .help = row.help});
  return families;
}

}  // namespace wavemeter::catalogue
