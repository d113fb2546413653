#pragma once

#include "emulator/node/node.h"

// What the amdgpu driver does for a process. Results are 0 or an errno value.
namespace emu {

// An ioctl's argument and the array that it points to; both go back to the caller.
struct Call {
  // Runs `handler` on the argument as a T. Bytes that only one side knows are zero or left alone, as in the kernel.
  template <typename T, typename Handler>
  int with(Handler handler) {
    T args = wire::value_of<T>(argument);
    const int result = handler(args);
    wire::bytes_of(args).copy(argument.data(), argument.size());
    return result;
  }

  Node& node;
  Process& process;
  wire::Ioctl ioctl;
  std::string argument;
  std::string array;
};

// Those that its device cgroup would allow: a tenant has only its own.
std::vector<std::shared_ptr<Device>> visible_devices(const Node& node, const Process& process);

int open_kfd(Node& node, const std::shared_ptr<Process>& process);
int open_render_node(Node& node, const std::shared_ptr<Process>& process, uint32_t minor);
void end_process(Node& node, Process& process);
// Ends those whose threads have yet to notice that they are gone.
void bury_the_dead(Node& node);

int kfd_ioctl(Call& call);
int drm_ioctl(Call& call);

int memory_ioctl(Call& call);
void free_all_memory(Node& node, Process& process);

int queue_ioctl(Call& call);
void destroy_queue(Node& node, Process& process, uint32_t queue_id);

int profiler_ioctl(Call& call);
void release_profiler_locks(Node& node, const Process& process);
void release_power_states(Node& node, const Process& process);

}  // namespace emu
