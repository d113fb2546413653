#include "collector/sampler/runtime.h"

#include <fcntl.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "base/fd.h"
#include "collector/sampler/replies.h"
#include "collector/sources/devices/render_node.h"

namespace wavemeter::sampler {
namespace {

using protocol::Reason;

// Debian 12's headers predate it.
constexpr uint32_t kHardwareExceptionEvent = 1;
constexpr uint32_t kFirstRenderMinor = 128;
constexpr uint32_t kRenderMinors = 64;

std::mutex watched_mutex;
std::map<uint64_t, DeviceId> watched_agents;

hsa_status_t report_event(const hsa_amd_event_t* event, void* /*unused*/) {
  uint32_t type = 0;
  std::memcpy(&type, &event->event_type, sizeof type);
  // Every kind of event starts with its agent.
  const uint64_t agent = event->memory_fault.agent.handle;
  DeviceId device = protocol::kNoDevice;
  {
    const std::scoped_lock guard(watched_mutex);
    if (const auto found = watched_agents.find(agent); found != watched_agents.end()) device = found->second;
  }
  if (type == HSA_AMD_GPU_MEMORY_FAULT_EVENT) {
    send_fault(device, Reason::kMemoryFault, fmt::format("at {:#x}", event->memory_fault.virtual_address));
  } else {
    send_fault(device, type == kHardwareExceptionEvent ? Reason::kGpuReset : Reason::kMemoryFault, "");
  }
  return HSA_STATUS_SUCCESS;
}

Result<> check_device_node(const std::string& path) {
  if (UniqueFd(::open(path.c_str(), O_RDWR | O_CLOEXEC))) return {};
  return fail_errno(path, errno);
}

// ROCr says "out of resources" whatever was wrong.
std::string explain_failed_start(const Error& error) {
  if (const auto kfd = check_device_node("/dev/kfd"); !kfd) return kfd.error().message;
  for (uint32_t minor = kFirstRenderMinor; minor < kFirstRenderMinor + kRenderMinors; ++minor) {
    // One node that answers EACCES stops ROCr for all GPUs.
    if (const auto node = check_render_node(minor); !node && node.error().code == EACCES) return node.error().message;
  }
  return error.message;
}

}  // namespace

protocol::Reply start_runtime() {
  const auto library = rocr::load_library();
  if (!library) return {.reason = Reason::kNoRocr, .detail = {library.error().message}};
  const auto started = rocr::check(ROCR(hsa_init)(), "hsa_init").and_then([] {
    return rocr::check(ROCR(hsa_amd_register_system_event_handler)(report_event, nullptr), "watching for faults");
  });
  if (!started) return {.reason = Reason::kRocrFailed, .detail = {explain_failed_start(started.error())}};

  uint16_t major = 0;
  uint16_t minor = 0;
  ROCR(hsa_system_get_info)(HSA_SYSTEM_INFO_VERSION_MAJOR, &major);
  ROCR(hsa_system_get_info)(HSA_SYSTEM_INFO_VERSION_MINOR, &minor);
  return {.detail = {*library}, .rocr_version = {fmt::format("{}.{}", major, minor)}};
}

void watch_for_faults(hsa_agent_t agent, DeviceId device) {
  const std::scoped_lock guard(watched_mutex);
  watched_agents[agent.handle] = device;
}

Result<> check_render_node(uint32_t render_minor) { return check_device_node(devices::render_node_path(render_minor)); }

}  // namespace wavemeter::sampler
