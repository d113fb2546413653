#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using sensors::Quantity;
using enum sensors::Quantity;

struct Source {
  Quantity quantity;
  std::string_view name_label;
  std::string_view detail_label;
};

void write_samples(const Source& source, const Scrape& scrape, Writer& out) {
  for (const sensors::SocketSensors& socket : scrape.snapshot().sensors.sockets) {
    for (const sensors::Sample& sample : socket.samples) {
      if (sample.quantity != source.quantity) continue;
      Labels labels = device_labels(socket.gpu);
      if (!source.name_label.empty()) labels.add(source.name_label, sample.name);
      if (!source.detail_label.empty()) labels.add(source.detail_label, sample.detail);
      out.sample(sample.value, labels);
    }
  }
}

// What a sample's `name` and `detail` are called in a scrape.
constexpr Source source_of(Quantity quantity) {
  switch (quantity) {
    case kPowerCapLimit:
      return {quantity, "limit", ""};
    case kTemperature:
      return {quantity, "sensor", ""};
    case kTemperatureLimit:
      return {quantity, "sensor", "limit"};
    case kPartPower:
    case kPartTemperature:
      return {quantity, "part", ""};
    case kClock:
      return {quantity, "clock", ""};
    case kVoltage:
      return {quantity, "rail", ""};
    case kPartitionBusy:
      return {quantity, "partition", ""};
    case kXccBusy:
      return {quantity, "xcc", ""};
    case kThrottled:
    case kThrottledSeconds:
      return {quantity, "cause", ""};
    case kPerformanceLevel:
      return {quantity, "level", ""};
    case kEccErrors:
      return {quantity, "block", "severity"};
    case kRetiredPages:
      return {quantity, "state", ""};
    case kPcieNaks:
      return {quantity, "direction", ""};
    case kXgmiBytes:
      return {quantity, "link", "direction"};
    case kXgmiLinkUp:
      return {quantity, "link", ""};
    default:
      return {quantity, "", ""};
  }
}

template <Quantity Which>
void write(const Scrape& scrape, Writer& out) {
  write_samples(source_of(Which), scrape, out);
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_power_watts", Type::kGauge, "watts", "gpu",
      "Power of the socket. On an APU it includes the CPU cores; on an MI250 the first die reports for both."},
     write<kPower>},
    {{"amdgpu_part_power_watts", Type::kGauge, "watts", "gpu part",
      "The firmware's figure for a part of an APU's power: gfx, or cpu for all cores."},
     write<kPartPower>},
    {{"amdgpu_power_cap_watts", Type::kGauge, "watts", "gpu", "The power cap in force."}, write<kPowerCap>},
    {{"amdgpu_power_cap_limit_watts", Type::kGauge, "watts", "gpu limit",
      "The board's default power cap, and the min and max that it can be set to."},
     write<kPowerCapLimit>},
    {{"amdgpu_temperature_celsius", Type::kGauge, "celsius", "gpu sensor",
      "Temperature, by hwmon's label: edge, junction or mem."},
     write<kTemperature>},
    {{"amdgpu_temperature_limit_celsius", Type::kGauge, "celsius", "gpu sensor limit",
      "The temperature at which the GPU slows down (critical) or shuts down (emergency)."},
     write<kTemperatureLimit>},
    {{"amdgpu_part_temperature_celsius", Type::kGauge, "celsius", "gpu part",
      "Temperature of a part that hwmon does not list: a voltage regulator, an HBM stack, or an APU's gfx and soc."},
     write<kPartTemperature>},
    {{"amdgpu_clock_hertz", Type::kGauge, "hertz", "gpu clock",
      "Clock rate: sclk (shaders), mclk (memory), socclk, fclk (fabric), vclk and dclk (video)."},
     write<kClock>},
    {{"amdgpu_voltage_volts", Type::kGauge, "volts", "gpu rail", "Voltage of a supply rail."}, write<kVoltage>},
    {{"amdgpu_fan_rpm", Type::kGauge, "", "gpu", "Fan speed, in revolutions a minute."}, write<kFanSpeed>},
    {{"amdgpu_fan_max_rpm", Type::kGauge, "", "gpu", "The fan's top speed, in revolutions a minute."},
     write<kFanMaxSpeed>},
    {{"amdgpu_fan_duty_ratio", Type::kGauge, "ratio", "gpu", "Duty cycle of the fan's PWM signal."}, write<kFanDuty>},
    {{"amdgpu_busy_ratio", Type::kGauge, "ratio", "gpu",
      "Share of the time in which the firmware saw the GPU busy. An idle queue can raise it."},
     write<kBusy>},
    {{"amdgpu_partition_busy_ratio", Type::kGauge, "ratio", "gpu partition",
      "Share of the time in which the firmware saw the partition's XCCs busy."},
     write<kPartitionBusy>},
    {{"amdgpu_xcc_busy_ratio", Type::kGauge, "ratio", "gpu xcc", "The same for each XCC, counted over the whole GPU."},
     write<kXccBusy>},
    {{"amdgpu_memory_busy_ratio", Type::kGauge, "ratio", "gpu",
      "Share of the time in which the memory controller was busy."},
     write<kMemoryBusy>},
    {{"amdgpu_video_busy_ratio", Type::kGauge, "ratio", "gpu",
      "Share of the time in which the video engines were busy."},
     write<kVideoBusy>},
    {{"amdgpu_vram_used_bytes", Type::kGauge, "bytes", "gpu", "VRAM in use."}, write<kVramUsed>},
    {{"amdgpu_vram_total_bytes", Type::kGauge, "bytes", "gpu", "Size of the VRAM."}, write<kVramTotal>},
    {{"amdgpu_gtt_used_bytes", Type::kGauge, "bytes", "gpu", "System memory that is mapped for the GPU."},
     write<kGttUsed>},
    {{"amdgpu_gtt_total_bytes", Type::kGauge, "bytes", "gpu", "System memory that may be mapped for the GPU."},
     write<kGttTotal>},
    {{"amdgpu_throttled", Type::kGauge, "", "gpu cause", "1 while the cause holds the clocks down, else 0."},
     write<kThrottled>},
    {{"amdgpu_throttled_seconds_total", Type::kCounter, "seconds", "gpu cause",
      "Time for which the cause held the clocks down: counted by the firmware from gpu_metrics 1.6 on, else sampled."},
     write<kThrottledSeconds>},
    {{"amdgpu_performance_level_info", Type::kInfo, "", "gpu level",
      "The content of power_dpm_force_performance_level."},
     write<kPerformanceLevel>},
    {{"amdgpu_ecc_errors_total", Type::kCounter, "", "gpu block severity",
      "Errors that the driver has counted in a block: correctable, uncorrectable or deferred."},
     write<kEccErrors>},
    {{"amdgpu_retired_pages", Type::kGauge, "", "gpu state",
      "Bad VRAM pages: retired, pending retirement, or failed to retire."},
     write<kRetiredPages>},
    {{"amdgpu_pcie_link_transfers_per_second", Type::kGauge, "", "gpu",
      "Speed of each lane of the PCIe link. It drops while the GPU is idle."},
     write<kPcieSpeed>},
    {{"amdgpu_pcie_link_max_transfers_per_second", Type::kGauge, "", "gpu", "The top speed of each lane."},
     write<kPcieMaxSpeed>},
    {{"amdgpu_pcie_link_lanes", Type::kGauge, "", "gpu", "Width of the PCIe link."}, write<kPcieLanes>},
    {{"amdgpu_pcie_link_max_lanes", Type::kGauge, "", "gpu", "The widest PCIe link that the board can have."},
     write<kPcieMaxLanes>},
    {{"amdgpu_pcie_slot_max_lanes", Type::kGauge, "", "gpu", "The widest PCIe link that the slot can have."},
     write<kPcieSlotLanes>},
    {{"amdgpu_pcie_bytes_per_second", Type::kGauge, "", "gpu",
      "Traffic on the PCIe link, in the unit that amd-smi assumes."},
     write<kPcieTraffic>},
    {{"amdgpu_pcie_replay_rollovers_total", Type::kCounter, "", "gpu",
      "Times that replays failed so often that the link was retrained."},
     write<kPcieReplayRollovers>},
    {{"amdgpu_pcie_replays_total", Type::kCounter, "", "gpu", "PCIe packets that were sent again."},
     write<kPcieReplays>},
    {{"amdgpu_pcie_recoveries_total", Type::kCounter, "", "gpu", "Times that the PCIe link went from L0 to recovery."},
     write<kPcieRecoveries>},
    {{"amdgpu_pcie_naks_total", Type::kCounter, "", "gpu direction", "PCIe NAKs, sent or received."}, write<kPcieNaks>},
    {{"amdgpu_xgmi_bytes_total", Type::kCounter, "bytes", "gpu link direction",
      "Traffic on an XGMI link: read or write."},
     write<kXgmiBytes>},
    {{"amdgpu_xgmi_link_up", Type::kGauge, "", "gpu link", "1 while the XGMI link is active, else 0."},
     write<kXgmiLinkUp>},
    {{"amdgpu_resets_total", Type::kCounter, "", "gpu",
      "Resets that lost VRAM since the driver was loaded, and others during which the exporter was refused a read."},
     write<kResets>},
    {{"amdgpu_suspended", Type::kGauge, "", "gpu", "1 while the GPU is in runtime suspend and is left unread, else 0."},
     write<kSuspended>},
};

}  // namespace

Section sensor_families() {
  return {
      .title = "Sensors",
      .introduction =
          "One series for each physical GPU, however it is partitioned, and none for a sensor that the board lacks. "
          "[sensors.md](sensors.md) gives the sources.",
      .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
