#include "emulator/node/driver.h"

#include <fmt/core.h>
#include <poll.h>

#include "emulator/node/sysfs.h"

namespace emu {
namespace {

bool may_open(const Node& node, const Process& process, const Device& device) {
  if (process.tenant != nullptr) return process.tenant->device.get() == &device;
  return !node.scenario.topology_refused && !device.has(Fault::kRenderEperm);
}

void note_gpu_user(Node& node, const std::shared_ptr<Process>& process) {
  if (std::exchange(process->opened_gpu, true)) return;
  process->comm = read_line(fmt::format("/proc/{}/comm", process->pid));
  node.gpu_users.push_back(process);
}

}  // namespace

std::vector<std::shared_ptr<Device>> visible_devices(const Node& node, const Process& process) {
  auto devices = node.devices();
  std::erase_if(devices,
                [&](const auto& device) { return !device->card.present || !may_open(node, process, *device); });
  return devices;
}

int open_kfd(Node& node, const std::shared_ptr<Process>& process) {
  if (process->opened_kfd) return 0;
  bury_the_dead(node);
  if (!process->alive) return ESRCH;
  note_gpu_user(node, process);
  process->opened_kfd = true;
  publish_kfd_process(node, process);
  return 0;
}

int open_render_node(Node& node, const std::shared_ptr<Process>& process, uint32_t minor) {
  const auto device = node.device_with(&Device::render_minor, minor);
  if (!device) return ENOENT;
  if (!may_open(node, *process, *device)) return EPERM;
  if (device->has(Fault::kRenderEacces) && process->tenant == nullptr) return EACCES;
  note_gpu_user(node, process);
  device->card.touch();
  return 0;
}

// As in the driver, closing /dev/kfd releases none of this; only the exit does.
void end_process(Node& node, Process& process) {
  if (!std::exchange(process.alive, false)) return;
  while (!process.queues.empty()) destroy_queue(node, process, process.queues.begin()->first);
  free_all_memory(node, process);
  release_profiler_locks(node, process);
  release_power_states(node, process);
  for (const auto& [gpu_id, binding] : process.bindings) {
    binding.device->card.touch();
    --binding.device->card.bindings;
  }
  process.bindings.clear();
  process.notices = {};
  if (process.opened_kfd) withdraw_kfd_process(node, process);
  node.processes.erase(process.id);
}

void bury_the_dead(Node& node) {
  std::vector<std::shared_ptr<Process>> listed;
  std::vector<pollfd> connections;
  for (const auto& [id, process] : node.processes) {
    listed.push_back(process);
    connections.push_back({.fd = process->connection});
  }
  poll(connections.data(), connections.size(), 0);
  for (size_t at = 0; at < listed.size(); ++at) {
    if ((connections[at].revents & POLLHUP) != 0) end_process(node, *listed[at]);
  }
}

}  // namespace emu
