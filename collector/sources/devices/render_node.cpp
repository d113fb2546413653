#include "collector/sources/devices/render_node.h"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <fcntl.h>

#include <bit>
#include <cerrno>

#include "base/fd.h"

namespace wavemeter::devices {
namespace {

using DeviceHandle = std::unique_ptr<amdgpu_device, decltype(&amdgpu_device_deinitialize)>;
using ContextHandle = std::unique_ptr<amdgpu_context, decltype(&amdgpu_cs_ctx_free)>;

// libdrm returns a negative errno.
Failure driver_failure(uint32_t render_minor, std::string_view action, int result) {
  return fail_errno(fmt::format("{}: cannot {}", render_node_path(render_minor), action), -result);
}

// libdrm keeps a copy of the descriptor.
Result<DeviceHandle> open_device(uint32_t render_minor) {
  const UniqueFd node(::open(render_node_path(render_minor).c_str(), O_RDWR | O_CLOEXEC));
  if (!node) return fail_errno(render_node_path(render_minor), errno);
  uint32_t major = 0;
  uint32_t minor = 0;
  amdgpu_device_handle device = nullptr;
  if (const int result = amdgpu_device_initialize(node.get(), &major, &minor, &device); result != 0) {
    return driver_failure(render_minor, "initialize libdrm", result);
  }
  return DeviceHandle(device, amdgpu_device_deinitialize);
}

// WGP n is CUs 2n and 2n + 1.
uint32_t wgps_among(uint32_t cu_mask) {
  uint32_t wgps = 0;
  for (uint32_t wgp = 0; wgp < 16; ++wgp) {
    if ((cu_mask >> (2 * wgp) & 3U) == 3U) wgps |= 1U << wgp;
  }
  return wgps;
}

}  // namespace

std::string render_node_path(uint32_t render_minor) { return fmt::format("/dev/dri/renderD{}", render_minor); }

Result<ActiveUnits> read_active_units(uint32_t render_minor, uint32_t shader_engines, uint32_t arrays_per_engine) {
  if (shader_engines > 8 || arrays_per_engine > 2) {
    return fail("the driver's map of active CUs cannot hold {} SEs of {} SAs", shader_engines, arrays_per_engine);
  }
  const auto device = open_device(render_minor);
  if (!device) return Failure(device.error());
  drm_amdgpu_info_device info{};
  if (const int result = amdgpu_query_info(device->get(), AMDGPU_INFO_DEV_INFO, sizeof(info), &info); result != 0) {
    return driver_failure(render_minor, "read the map of active CUs", result);
  }
  std::vector<uint32_t> masks;
  for (uint32_t se = 0; se < shader_engines; ++se) {
    // The map has four rows, so SEs 4 to 7 stand in its third and fourth columns.
    for (uint32_t sa = 0; sa < arrays_per_engine; ++sa)
      masks.push_back(wgps_among(info.cu_bitmap[se % 4][sa + 2 * (se / 4)]));
  }
  return ActiveUnits{masks, info.num_tcc_blocks - static_cast<uint32_t>(std::popcount(info.tcc_disabled_mask))};
}

// The driver puts the clocks back when the context is freed, or its descriptor closed.
struct StablePowerState::Context {
  DeviceHandle device;
  ContextHandle context;
};

Result<StablePowerState> StablePowerState::hold(uint32_t render_minor, config::PowerState state) {
  if (state == config::PowerState::kUnchanged) return StablePowerState(nullptr);
  auto device = open_device(render_minor);
  if (!device) return Failure(device.error());
  amdgpu_context_handle handle = nullptr;
  if (const int result = amdgpu_cs_ctx_create(device->get(), &handle); result != 0) {
    return driver_failure(render_minor, "create a context", result);
  }
  auto context = std::make_unique<Context>(Context{std::move(*device), {handle, amdgpu_cs_ctx_free}});
  const uint32_t level =
      state == config::PowerState::kPeak ? AMDGPU_CTX_STABLE_PSTATE_PEAK : AMDGPU_CTX_STABLE_PSTATE_STANDARD;
  if (const int result = amdgpu_cs_ctx_stable_pstate(handle, AMDGPU_CTX_OP_SET_STABLE_PSTATE, level, nullptr);
      result != 0) {
    return driver_failure(render_minor, "set a stable power state", result);
  }
  return StablePowerState(std::move(context));
}

StablePowerState::StablePowerState(std::unique_ptr<Context> context) : context_(std::move(context)) {}
StablePowerState::StablePowerState(StablePowerState&&) noexcept = default;
StablePowerState& StablePowerState::operator=(StablePowerState&&) noexcept = default;
StablePowerState::~StablePowerState() = default;

}  // namespace wavemeter::devices
