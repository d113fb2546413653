#include "collector/sources/devices/discovery.h"

#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "collector/sources/devices/chips.h"
#include "collector/sources/devices/drm_devices.h"
#include "collector/sources/devices/kfd_topology.h"
#include "pm4/targets.h"

namespace wavemeter::devices {
namespace {

constexpr uint32_t kFunctionMask = 7;

// A KFD node, and the DRM device that has its render minor.
struct Partition {
  const KfdNode* node = nullptr;
  const DrmDevice* drm = nullptr;
};

// One physical GPU.
struct Socket {
  const DrmDevice* drm = nullptr;
  std::map<uint32_t, Partition> partitions;
};

using Sockets = std::map<std::string, Socket>;  // by PCI address

std::string pci_address(uint32_t domain, uint32_t location) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, location >> 8 & 0xFF, location >> 3 & 0x1F,
                     location & kFunctionMask);
}

bool can_be_partitioned(const KfdNode& node) {
  const pm4::Target* target = pm4::find_target(node.target);
  return target != nullptr && target->cpx_process_slots > 0;
}

// KFD has ORed the partition's index into the PCI function, which is 0 except on a virtual function. Of the functions
// that could have given this location, a partition belongs to the one whose render minor is next below its own.
void add_later_partition(const Partition& partition, Sockets& sockets) {
  const KfdNode& node = *partition.node;
  const uint32_t slot = node.location & ~kFunctionMask;
  std::string address = pci_address(node.domain, slot);
  uint32_t index = node.location & kFunctionMask;
  std::optional<uint32_t> nearest;
  for (uint32_t function = 0; function <= kFunctionMask; ++function) {
    const auto socket = sockets.find(pci_address(node.domain, slot | function));
    if (socket == sockets.end() || socket->second.drm == nullptr) continue;
    const auto first_minor = socket->second.drm->render_minor;
    if (first_minor <= nearest || first_minor >= node.render_minor) continue;
    nearest = first_minor;
    address = socket->first;
    index = function == 0 ? node.location & kFunctionMask : *node.render_minor - *first_minor;
  }
  sockets[address].partitions[index] = partition;
}

Sockets join(const std::vector<DrmDevice>& drm_devices, const std::vector<KfdNode>& nodes) {
  Sockets sockets;
  for (const DrmDevice& drm : drm_devices) {
    if (drm.on_pci) sockets[drm.name].drm = &drm;
  }
  for (const KfdNode& node : nodes) {
    const auto found = std::ranges::find(drm_devices, node.render_minor, &DrmDevice::render_minor);
    const Partition partition{&node, node.render_minor && found != drm_devices.end() ? &*found : nullptr};
    if (partition.drm != nullptr && partition.drm->on_pci) {
      sockets[partition.drm->name].partitions[0] = partition;
    } else if (partition.drm != nullptr || can_be_partitioned(node)) {
      add_later_partition(partition, sockets);
    } else {
      sockets[pci_address(node.domain, node.location)].partitions[0] = partition;
    }
  }
  return sockets;
}

// The driver shows the northbridge's voltage on APUs alone, which tells those that are newer than the table of chips.
bool has_northbridge_rail(const std::string& directory) {
  return std::ranges::any_of(names_in(directory + "/hwmon"), [&](const std::string& hwmon) {
    return read_value(fmt::format("{}/hwmon/{}/in1_label", directory, hwmon)) == "vddnb";
  });
}

// Whether an APU's KFD uses the carve-out depends on the kernel and on the carve-out's size. Where it does, that is the
// pool which it advertises. Where the topology does not say, the rule is that of amdgpu_ttm.c.
bool has_gtt_for_vram(const KfdNode& node, const std::string& directory) {
  const uint64_t carve_out = read_integer<uint64_t>(directory + "/mem_info_vram_total").value_or(0);
  if (node.memory_bytes) return *node.memory_bytes != carve_out;
  return carve_out < read_integer<uint64_t>(directory + "/mem_info_gtt_total");
}

// Only AMD's DKMS module has a version of its own.
std::string driver_version(const std::string& sysfs) {
  utsname system{};
  ::uname(&system);
  return read_value(sysfs + "/module/amdgpu/version").value_or(system.release);
}

// amd-smi spreads the unique id around the device id and a function's number, which is 0xff for a whole GPU.
std::string uuid_of(const Device& device, const KfdNode* node) {
  const uint64_t of_socket = parse_integer<uint64_t>(device.unique_id, 16).value_or(0);
  const uint64_t id = node != nullptr && node->unique_id != 0 ? node->unique_id : of_socket;
  if (id == 0) return {};
  // Older drivers give all partitions one id.
  const uint32_t function = id == of_socket && device.partition > 0U ? *device.partition : 0xFF;
  return fmt::format("{:02x}{:02x}{:04x}-0000-1000-80{:02x}-{:012x}", id >> 56, function, device.pci_device_id,
                     id >> 48 & 0xFF, id & 0xFFFF'FFFF'FFFF);
}

// What all of a socket's partitions share.
Device describe_socket(const std::string& sysfs, const std::string& address, const Socket& socket) {
  const KfdNode no_node;
  const KfdNode& node = socket.partitions.empty() ? no_node : *socket.partitions.begin()->second.node;
  Device device{.gpu = address, .target = node.target, .pci_device_id = node.device_id};
  if (socket.drm != nullptr) {
    device.sysfs = socket.drm->path;
    if (device.pci_device_id == 0) device.pci_device_id = socket.drm->device_id;
  } else if (std::string path = fmt::format("{}/bus/pci/devices/{}", sysfs, address); path_exists(path)) {
    device.sysfs = std::move(path);
  }
  const auto attribute = [&](std::string_view name) {
    return device.sysfs.empty() ? "" : read_value(fmt::format("{}/{}", device.sysfs, name)).value_or("");
  };
  if (device.target.empty()) device.target = target_of_chip(device.pci_device_id);
  device.model = attribute("product_name");
  if (device.model.empty())
    device.model = model_of_chip(device.pci_device_id, parse_integer<uint32_t>(attribute("revision"), 16));
  const uint64_t unique_id =
      node.unique_id != 0 ? node.unique_id : parse_integer<uint64_t>(attribute("unique_id"), 16).value_or(0);
  if (unique_id != 0) device.unique_id = fmt::format("{:016x}", unique_id);
  device.apu = is_apu_id(device.pci_device_id) || (!device.sysfs.empty() && has_northbridge_rail(device.sysfs));
  device.vram_is_gtt = device.apu && has_gtt_for_vram(node, device.sysfs);
  device.nameplate = {.driver_version = driver_version(sysfs),
                      .vbios_version = attribute("vbios_version"),
                      .serial_number = attribute("serial_number"),
                      .part_number = attribute("product_number"),
                      .compute_partition = attribute("current_compute_partition"),
                      .memory_partition = attribute("current_memory_partition")};
  return device;
}

bool is_partitioned(const Socket& socket, const KfdTopology& topology) {
  if (socket.partitions.empty()) return false;
  if (socket.partitions.rbegin()->first > 0) return true;
  if (topology.refused == 0 || socket.drm == nullptr) return false;
  // Its other partitions may be among the nodes that were refused.
  const std::string mode = read_value(socket.drm->path + "/current_compute_partition").value_or("");
  return mode.ends_with("PX") && mode != "SPX";
}

void add_devices(const Device& shared, Socket socket, bool partitioned, std::vector<Device>& devices) {
  // The first partition is the PCI device itself, so DRM knows it even where KFD keeps quiet.
  if (socket.drm != nullptr) socket.partitions[0].drm = socket.drm;
  for (const auto& [index, partition] : socket.partitions) {
    Device& device = devices.emplace_back(shared);
    if (partitioned) device.partition = index;
    if (index == 0) device.plugin_id = device.gpu;
    device.uuid = uuid_of(device, partition.node);
    if (partition.node != nullptr) {
      device.compute = partition.node->compute;
      device.render_minor = partition.node->render_minor;
    }
    if (partition.drm != nullptr) {
      device.plugin_id = partition.drm->name;
      device.card = partition.drm->card;
      if (partition.drm->render_minor) device.render_minor = partition.drm->render_minor;
    }
  }
}

SourceStatus status_of(const std::string& sysfs, const KfdTopology& topology, bool any_device) {
  const auto status = [&](std::string reason, std::string detail, std::string remedy) {
    return SourceStatus{.collector = "devices",
                        .up = any_device,
                        .reason = std::move(reason),
                        .detail = std::move(detail),
                        .remedy = std::move(remedy)};
  };
  if (topology.refused > 0) {
    return status(
        "topology_refused",
        fmt::format("KFD refuses to describe {} of its nodes, which therefore get no counters", topology.refused),
        "Let this process open every /dev/dri/renderD* node; in a container, run it privileged");
  }
  if (!any_device) {
    return status("no_gpu", fmt::format("no AMD GPU is bound to the amdgpu driver under {}", sysfs),
                  "Load the amdgpu driver, or point --path.sysfs at the host's /sys");
  }
  if (topology.nodes.empty()) {
    return status("no_topology", fmt::format("KFD lists no GPU under {}/class/kfd, so there are no counters", sysfs),
                  "Use a kernel built with CONFIG_HSA_AMD, and look for kfd errors in its log");
  }
  return status("ok", "", "");
}

}  // namespace

Discovery discover(const std::string& sysfs) {
  const auto drm_devices = read_drm_devices(sysfs);
  const KfdTopology topology = read_kfd_topology(sysfs);
  Discovery discovery;
  for (const auto& [address, socket] : join(drm_devices, topology.nodes)) {
    add_devices(describe_socket(sysfs, address, socket), socket, is_partitioned(socket, topology), discovery.devices);
  }
  discovery.status = status_of(sysfs, topology, !discovery.devices.empty());
  return discovery;
}

bool is_virtual_function(const Device& device) {
  return is_virtual_function_id(device.pci_device_id) ||
         (!device.sysfs.empty() && path_exists(device.sysfs + "/physfn"));
}

}  // namespace wavemeter::devices
