#include <fmt/format.h>

#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

void write_identity(const Scrape& scrape, Writer& out) {
  for (const Device& device : scrape.snapshot().devices) {
    Labels labels("model", device.model);
    labels.add_unless_empty("target", device.target)
        .add("device_id", fmt::format("{:#06x}", device.pci_device_id))
        .add_unless_empty("unique_id", device.unique_id);
    if (device.card) labels.add("card", fmt::format("card{}", *device.card));
    if (device.render_minor) labels.add("render_node", fmt::format("renderD{}", *device.render_minor));
    labels.add_unless_empty("driver_version", device.nameplate.driver_version)
        .add_unless_empty("vbios_version", device.nameplate.vbios_version)
        .add_unless_empty("serial_number", device.nameplate.serial_number)
        .add_unless_empty("uuid", device.uuid);
    out.sample(1, *scrape.device(device.id), labels);
  }
}

void write_apus(const Scrape& scrape, Writer& out) {
  for (const Device& device : scrape.snapshot().devices) {
    if (device.apu) out.sample(1, *scrape.device(device.id));
  }
}

template <uint32_t ComputeNode::* kField, uint64_t kScale = 1>
void write_compute(const Scrape& scrape, Writer& out) {
  for (const Device& device : scrape.snapshot().devices) {
    const uint32_t value = device.compute ? *device.compute.*kField : 0;
    if (value != 0) out.sample(value * kScale, *scrape.device(device.id));
  }
}

void write_block_instances(const Scrape& scrape, Writer& out) {
  for (const counters::DeviceCounters& device : scrape.snapshot().counters.devices) {
    for (const auto& [block, count] : device.block_instances) {
      out.sample(count, *scrape.device(device.device), Labels("block", block));
    }
  }
}

template <std::optional<counters::SlotUse> counters::DeviceCounters::* kSlots, uint32_t counters::SlotUse::* kField>
void write_slots(const Scrape& scrape, Writer& out) {
  for (const counters::DeviceCounters& device : scrape.snapshot().counters.devices) {
    if (const auto& slots = device.*kSlots) out.sample(*slots.*kField, *scrape.device(device.device));
  }
}

using counters::DeviceCounters;
using counters::SlotUse;

constexpr Metric kMetrics[] = {
    {{"amdgpu_info", Type::kInfo, "",
      "device model target device_id unique_id card render_node driver_version vbios_version serial_number uuid",
      "What the device is. Labels that are unknown are left out."},
     write_identity},
    {{"amdgpu_apu_info", Type::kInfo, "", "device",
      "The device is an APU: it shares its memory and its power sensor with the CPU."},
     write_apus},
    {{"amdgpu_compute_units", Type::kGauge, "", "device", "Active compute units."},
     write_compute<&ComputeNode::compute_units>},
    {{"amdgpu_simds", Type::kGauge, "", "device", "Active SIMD units."}, write_compute<&ComputeNode::simds>},
    {{"amdgpu_xccs", Type::kGauge, "", "device", "Compute dies (XCCs)."}, write_compute<&ComputeNode::xccs>},
    {{"amdgpu_max_clock_hertz", Type::kGauge, "hertz", "device", "The highest shader clock that the driver reports."},
     write_compute<&ComputeNode::max_clock_mhz, 1'000'000>},
    {{"amdgpu_max_memory_clock_hertz", Type::kGauge, "hertz", "device",
      "The highest memory clock that the driver reports."},
     write_compute<&ComputeNode::max_memory_clock_mhz, 1'000'000>},
    {{"amdgpu_memory_bus_width", Type::kGauge, "", "device", "Data lines between the whole board and its memory."},
     write_compute<&ComputeNode::memory_bits>},
    {{"amdgpu_block_instances", Type::kGauge, "", "device block", "How many of each counter block the device has."},
     write_block_instances},
    {{"amdgpu_queue_slots_used", Type::kGauge, "", "device", "Compute queues on the device, the sampler's included."},
     write_slots<&DeviceCounters::queue_slots, &SlotUse::used>},
    {{"amdgpu_queue_slots_available", Type::kGauge, "", "device",
      "Compute queues that can run at once. More than these take turns."},
     write_slots<&DeviceCounters::queue_slots, &SlotUse::available>},
    {{"amdgpu_process_slots_used", Type::kGauge, "", "device",
      "Processes with a compute queue on the device, the sampler included."},
     write_slots<&DeviceCounters::process_slots, &SlotUse::used>},
    {{"amdgpu_process_slots_available", Type::kGauge, "", "device",
      "Processes that can run at once. More than these take turns."},
     write_slots<&DeviceCounters::process_slots, &SlotUse::available>},
};

}  // namespace

Section device_families() { return {.title = "Devices", .metrics = kMetrics}; }

}  // namespace wavemeter::catalogue
