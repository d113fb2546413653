#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"
#include "config/settings.h"

// What only the driver's render node can tell or do. Opening one wakes its GPU.
namespace wavemeter::devices {

std::string render_node_path(uint32_t render_minor);

// GFX12: a bit mask of the WGPs that are not fused off, for each [se * arrays_per_engine + sa].
Result<std::vector<uint32_t>> read_active_wgps(uint32_t render_minor, uint32_t shader_engines,
                                               uint32_t arrays_per_engine);

// Pins a GPU's clocks until it is destroyed or the process ends.
class StablePowerState {
 public:
  // Fails with EBUSY where another process holds the state. kUnchanged holds nothing.
  static Result<StablePowerState> hold(uint32_t render_minor, config::PowerState state);

  StablePowerState(StablePowerState&&) noexcept;
  StablePowerState& operator=(StablePowerState&&) noexcept;
  ~StablePowerState();

 private:
  struct Context;
  explicit StablePowerState(std::unique_ptr<Context> context);
  std::unique_ptr<Context> context_;
};

}  // namespace wavemeter::devices
