#include "collector/sources/devices/kfd_topology.h"

#include <algorithm>
#include <cerrno>
#include <map>

#include "base/files.h"

namespace wavemeter::devices {
namespace {

// Lines of "name value". Older kernels lack some names.
class Properties {
 public:
  explicit Properties(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      const size_t space = std::min(line.find(' '), line.size());
      if (const auto value = parse_integer<uint64_t>(line.substr(space))) values_[line.substr(0, space)] = *value;
    }
  }
  uint64_t wide(std::string_view name) const { return values_.contains(name) ? values_.at(name) : 0; }
  uint32_t operator[](std::string_view name) const { return static_cast<uint32_t>(wide(name)); }

 private:
  std::map<std::string_view, uint64_t> values_;
};

// 90010 is gfx90a, and 120001 is gfx1201.
std::string target_name(uint32_t version) {
  return version == 0 ? "" : fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
}

KfdNode to_node(const Properties& properties, uint32_t gpu_id) {
  const uint32_t arrays_per_engine = std::max(1U, properties["simd_arrays_per_engine"]);
  const uint32_t minor = properties["drm_render_minor"];
  return {.compute = {.gpu_id = gpu_id,
                      .xccs = std::max(1U, properties["num_xcc"]),
                      .shader_engines = properties["array_count"] / arrays_per_engine,
                      .arrays_per_engine = arrays_per_engine,
                      .compute_units = properties["simd_count"] / std::max(1U, properties["simd_per_cu"]),
                      .simds = properties["simd_count"],
                      .queue_slots = properties["num_cp_queues"],
                      .max_clock_mhz = properties["max_engine_clk_fcompute"],
                      .cp_firmware = properties["fw_version"]},
          .target = target_name(properties["gfx_target_version"]),
          .device_id = properties["device_id"],
          .unique_id = properties.wide("unique_id"),
          .render_minor = minor == 0 ? std::nullopt : std::optional(minor),
          .domain = properties["domain"],
          .location = properties["location_id"]};
}

}  // namespace

KfdTopology read_kfd_topology(const std::string& sysfs) {
  std::string folder = sysfs + "/class/kfd/kfd/topology/nodes/";
  if (!path_exists(folder)) folder = sysfs + "/devices/virtual/kfd/kfd/topology/nodes/";
  const auto names = list_directory(folder);
  if (!names) return {};
  KfdTopology topology;
  for (const std::string& name : *names) {
    const auto text = read_file(folder + name + "/properties");
    if (!text) {
      if (text.error().code != ENOTDIR) ++topology.refused;
      continue;
    }
    if (const Properties properties(*text); properties["simd_count"] > 0) {
      topology.nodes.push_back(to_node(properties, read_integer<uint32_t>(folder + name + "/gpu_id").value_or(0)));
      if (const auto bank = read_file(folder + name + "/mem_banks/0/properties")) {
        const Properties memory(*bank);
        KfdNode& node = topology.nodes.back();
        node.memory_bytes = memory.wide("size_in_bytes");
        node.compute.memory_bits = memory["width"];
        node.compute.max_memory_clock_mhz = memory["mem_clk_max"];
      }
    }
  }
  return topology;
}

}  // namespace wavemeter::devices
