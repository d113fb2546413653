#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavemeter {

// Small, and the same for one (gpu, partition) for as long as the daemon runs, also if it vanishes and returns.
using DeviceId = uint32_t;

// What KFD's topology says of a device. Counts cover all of its XCCs.
struct ComputeNode {
  uint32_t gpu_id = 0;  // KFD's id, as in queue ioctls and kfd/proc; 0 where it cannot be read
  uint32_t xccs = 1;
  uint32_t shader_engines = 0;
  uint32_t arrays_per_engine = 1;
  uint32_t compute_units = 0;
  uint32_t simds = 0;
  uint32_t queue_slots = 0;
  uint32_t max_clock_mhz = 0;
  uint32_t cp_firmware = 0;
  uint32_t memory_bits = 0;  // of the whole board's bus
  uint32_t max_memory_clock_mhz = 0;
  bool operator==(const ComputeNode&) const = default;
};

// What the driver says of a board. Whatever it lacks is empty.
struct Nameplate {
  std::string driver_version;  // of a DKMS module, else the kernel's release
  std::string vbios_version;
  std::string serial_number;
  std::string part_number;
  std::string compute_partition;  // the mode, such as SPX; only from MI300 on
  std::string memory_partition;   // such as NPS1
  bool operator==(const Nameplate&) const = default;
};

// A whole GPU, or one partition of it.
struct Device {
  DeviceId id = 0;
  std::string gpu;                    // PCI address of the physical GPU (the socket), such as 0000:03:00.0
  std::optional<uint32_t> partition;  // only on a partitioned GPU
  std::string model;
  std::string target;  // such as gfx1201; empty where unknown
  uint32_t pci_device_id = 0;
  std::string unique_id;  // hex; empty where the board has none
  std::string sysfs;      // the socket's PCI directory, which holds hwmon/ and gpu_metrics; empty where absent
  std::optional<uint32_t> card;
  std::optional<uint32_t> render_minor;
  std::string plugin_id;  // the device plugin's name for it: the PCI address, or amdgpu_xcp_N
  std::optional<ComputeNode> compute;
  bool apu = false;          // it shares its package, and so its power sensor, with the CPU
  bool vram_is_gtt = false;  // KFD answers requests for VRAM with GTT, and still counts them as VRAM
  std::string uuid;          // as amd-smi forms it, and another for each partition; empty without a unique id
  Nameplate nameplate;
  bool operator==(const Device&) const = default;
};

// All that formulas need to know of a device. What is unknown is 0.
struct Board {
  std::string target;
  uint32_t compute_units = 0;
  uint32_t simds = 0;
  uint32_t xccs = 0;
  uint32_t clock_mhz = 0;
  uint32_t memory_bits = 0;
  uint32_t memory_clock_mhz = 0;
  uint32_t partitions = 0;
  bool operator==(const Board&) const = default;
};

inline Board board_of(const Device& device, const std::vector<Device>& all) {
  const ComputeNode node = device.compute.value_or(ComputeNode{});
  return {.target = device.target,
          .compute_units = node.compute_units,
          .simds = node.simds,
          .xccs = node.xccs,
          .clock_mhz = node.max_clock_mhz,
          .memory_bits = node.memory_bits,
          .memory_clock_mhz = node.max_memory_clock_mhz,
          .partitions = static_cast<uint32_t>(std::ranges::count(all, device.gpu, &Device::gpu))};
}

}  // namespace wavemeter
