#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "emulator/node/driver.h"
#include "emulator/node/sysfs.h"

namespace emu {
namespace {

constexpr const char* kKfd = "sysfs/devices/virtual/kfd/kfd";

using Properties = std::initializer_list<std::pair<const char*, uint64_t>>;

std::string text_of(Properties properties) {
  std::string text;
  for (const auto& [name, value] : properties) text += fmt::format("{} {}\n", name, value);
  return text;
}

std::string pcie_link(size_t from, size_t to) {
  return text_of({{"type", 2},
                  {"version_major", 0},
                  {"version_minor", 0},
                  {"node_from", from},
                  {"node_to", to},
                  {"weight", 20},
                  {"min_latency", 0},
                  {"max_latency", 0},
                  {"min_bandwidth", 312},
                  {"max_bandwidth", 32000},
                  {"recommended_transfer_size", 0},
                  {"flags", 1}});
}

std::string memory_bank(uint32_t heap_type, uint64_t bytes, uint32_t bits, uint32_t mhz) {
  return text_of(
      {{"heap_type", heap_type}, {"size_in_bytes", bytes}, {"flags", 0}, {"width", bits}, {"mem_clk_max", mhz}});
}

void write_cpu(const FileTree& files, const std::string& folder, size_t gpus) {
  files.write(folder + "/gpu_id", "0\n");
  files.write(folder + "/name", "\n");
  files.write(folder + "/properties", text_of({{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                                               {"simd_count", 0},
                                               {"mem_banks_count", 1},
                                               {"caches_count", 0},
                                               {"io_links_count", gpus},
                                               {"p2p_links_count", 0},
                                               {"cpu_core_id_base", 0},
                                               {"simd_id_base", 0},
                                               {"gfx_target_version", 0},
                                               {"vendor_id", 0},
                                               {"device_id", 0},
                                               {"location_id", 0},
                                               {"domain", 0},
                                               {"drm_render_minor", 0},
                                               {"max_engine_clk_ccompute", 2750}}));
  // ROCr refuses allocations beyond this, and an emulated one costs nothing until it is touched.
  files.write(folder + "/mem_banks/0/properties", memory_bank(0, uint64_t{1} << 40, 64, 4800));
  for (size_t gpu = 0; gpu < gpus; ++gpu) {
    files.write(fmt::format("{}/io_links/{}/properties", folder, gpu), pcie_link(0, gpu + 1));
  }
}

std::string gpu_properties(const Node& node, const Device& device, size_t number) {
  const Board& board = device.board();
  const bool rdna = board.rdna();
  const uint32_t simds_per_cu = rdna ? 2 : 4;
  return text_of({{"cpu_cores_count", 0},
                  {"simd_count", device.compute_units() * simds_per_cu},
                  {"mem_banks_count", 1},
                  {"caches_count", 0},
                  {"io_links_count", 1},
                  {"p2p_links_count", 0},
                  {"cpu_core_id_base", 0},
                  {"simd_id_base", 0x80001000 + number * 0x200},
                  {"max_waves_per_simd", board.chip.waves_per_simd},
                  {"lds_size_in_kb", board.chip.lds_kib},
                  {"gds_size_in_kb", 0},
                  {"num_gws", 64},
                  {"wave_front_size", board.wave_size()},
                  {"array_count", device.xccs * board.engines * board.arrays},
                  {"simd_arrays_per_engine", board.arrays},
                  {"cu_per_simd_array", board.cus_per_array},
                  {"simd_per_cu", simds_per_cu},
                  {"max_slots_scratch_cu", 32},
                  {"gfx_target_version", board.chip.version},
                  {"vendor_id", 0x1002},
                  {"device_id", board.device_id},
                  {"location_id", device.card.bus() << 8 | device.partition.value_or(0)},
                  {"domain", 0},
                  {"drm_render_minor", device.render_minor},
                  {"hive_id", 0},
                  {"num_sdma_engines", 2},
                  {"num_sdma_xgmi_engines", 0},
                  {"num_sdma_queues_per_engine", rdna ? 6 : 8},
                  {"num_cp_queues", node.queue_slots(device)},
                  {"cwsr_size", board.save_area_bytes()},
                  {"ctl_stack_size", board.control_stack_bytes()},
                  {"max_engine_clk_fcompute", board.clock_mhz},
                  {"local_mem_size", 0},
                  {"fw_version", device.card.cp_firmware},
                  {"capability", board.chip.capability},
                  {"debug_prop", rdna ? 1495 : 470},
                  {"sdma_fw_version", rdna ? 36502 : 22},
                  {"unique_id", device.card.unique_id()},
                  {"num_xcc", device.xccs},
                  {"max_engine_clk_ccompute", 2750}});
}

void write_gpu(Node& node, const std::string& folder, const Device& device, size_t number) {
  const auto write = [&](const char* name, const std::string& content) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (!node.scenario.topology_refused) return node.files.write(path, content);
    node.files.write_live(path, "", [content](const Process& reader) {
      return reader.tenant != nullptr ? wire::Message{.body = content} : wire::Message{.code = EPERM};
    });
  };
  const Board& board = device.board();
  write("gpu_id", fmt::format("{}\n", device.gpu_id));
  write("name", "ip discovery\n");
  write("properties", gpu_properties(node, device, number));
  write("mem_banks/0/properties", memory_bank(1, device.vram_bytes(), board.memory_bits, board.memory_mhz));
  write("io_links/0/properties", pcie_link(number, 0));
}

std::string folder_of(const Process& process) { return fmt::format("{}/proc/{}", kKfd, process.pid); }

constexpr const char* kFurtherFolder = "/context_0";

// Of the context that has the process's work and VRAM.
std::string working_folder_of(const Process& process) {
  return folder_of(process) + (process.has_further_context() ? kFurtherFolder : "");
}

std::string folder_of_queue(const Process& process, uint32_t id) {
  return fmt::format("{}{}/queues/{}", folder_of(process), (id & wire::kFurtherContext) != 0 ? kFurtherFolder : "",
                     id & ~wire::kFurtherContext);
}

// Work that overlaps divides the CUs evenly.
uint32_t occupied_units(const Process& process, Device& device) {
  device.engine.advance(now());
  const bool running = std::ranges::any_of(process.queues, [&](const auto& entry) {
    return entry.second.device.get() == &device && device.engine.running(*entry.second.work);
  });
  return running ? device.compute_units() / device.engine.running_count() : 0;
}

void write_process_on(FileTree& files, const std::string& folder, const std::shared_ptr<Process>& process,
                      const std::shared_ptr<Device>& device, bool working) {
  const uint32_t id = device->gpu_id;
  const auto bound = process->bindings.find(id);
  files.write(fmt::format("{}/vram_{}", folder, id),
              fmt::format("{}\n", !working || bound == process->bindings.end() ? 0 : bound->second.vram));
  files.write(fmt::format("{}/sdma_{}", folder, id), "0\n");
  files.write(fmt::format("{}/stats_{}/evicted_ms", folder, id), "0\n");
  if (device->board().rdna()) return;
  files.write_live(fmt::format("{}/stats_{}/cu_occupancy", folder, id), "0\n", [=](const Process&) {
    return wire::Message{.body = fmt::format("{}\n", working ? occupied_units(*process, *device) : 0)};
  });
}

}  // namespace

void publish_node(Node& node) {
  FileTree& files = node.files;
  struct stat stand_in{};
  if (stat(wire::kKfdStandIn, &stand_in) != 0)
    throw std::system_error(errno, std::generic_category(), wire::kKfdStandIn);
  files.write(fmt::format("{}/dev", kKfd), fmt::format("{}:{}\n", major(stand_in.st_rdev), minor(stand_in.st_rdev)));
  files.make_folder(fmt::format("{}/proc", kKfd));
  files.make_folder("sysfs/class/drm");
  files.make_folder(wire::kDriFolder);
  files.write("sysfs/module/amdgpu/initstate", "live\n");
  const std::optional<uint32_t> slots = node.scenario.process_slots;
  files.write("sysfs/module/amdgpu/parameters/hws_max_conc_proc", slots ? fmt::format("{}\n", *slots) : "-1\n");
  for (Card& card : node.cards) {
    if (card.present) publish_card(node, card);
  }
  publish_topology(node);
  files.link("sysfs/class/kfd/kfd", kKfd);
}

void publish_topology(Node& node) {
  auto gpus = node.devices();
  std::erase_if(gpus, [](const auto& device) { return !device->card.present; });
  node.files.publish(fmt::format("{}/topology", kKfd), [&](const std::string& folder) {
    node.files.write(folder + "/generation_id", fmt::format("{}\n", ++node.topology_generation));
    node.files.write(folder + "/system_properties",
                     text_of({{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}}));
    write_cpu(node.files, folder + "/nodes/0", gpus.size());
    for (size_t at = 0; at < gpus.size(); ++at)
      write_gpu(node, fmt::format("{}/nodes/{}", folder, at + 1), *gpus[at], at + 1);
  });
}

void publish_kfd_process(Node& node, const std::shared_ptr<Process>& process) {
  const auto write_context = [&](const std::string& folder, bool working) {
    node.files.make_folder(folder + "/queues");
    node.files.write(folder + "/pasid", fmt::format("{}\n", 0x8000 + process->id % 0x8000));
    for (const auto& device : visible_devices(node, *process)) {
      write_process_on(node.files, folder, process, device, working);
    }
  };
  node.files.publish(folder_of(*process), [&](const std::string& folder) {
    write_context(folder, !process->has_further_context());
    if (process->has_further_context()) write_context(folder + kFurtherFolder, true);
  });
}

void withdraw_kfd_process(Node& node, const Process& process) { node.files.remove(folder_of(process)); }

void publish_vram_use(Node& node, const Process& process, const Binding& binding) {
  node.files.update(fmt::format("{}/vram_{}", working_folder_of(process), binding.device->gpu_id),
                    fmt::format("{}\n", binding.vram));
}

void publish_queue(Node& node, const Process& process, uint32_t queue_id, uint32_t ring_bytes) {
  node.files.publish(folder_of_queue(process, queue_id), [&](const std::string& folder) {
    // The driver ends these three without a newline.
    node.files.write(folder + "/gpuid", std::to_string(process.queues.at(queue_id).device->gpu_id));
    node.files.write(folder + "/size", std::to_string(ring_bytes));
    node.files.write(folder + "/type", "0");
  });
}

void withdraw_queue(Node& node, const Process& process, uint32_t queue_id) {
  node.files.remove(folder_of_queue(process, queue_id));
}

}  // namespace emu
