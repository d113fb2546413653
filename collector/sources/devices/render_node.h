#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"
#include "config/settings.h"

// What only the driver's render node can tell or do. Opening one wakes its GPU.
namespace wavemeter::devices {

std::string render_node_path(uint32_t render_minor);

// What is not fused off on an RDNA chip.
struct ActiveUnits {
  std::vector<uint32_t> wgps;  // a bit mask for each [se * arrays_per_engine + sa]
  uint32_t l2_channels = 0;
};
Result<ActiveUnits> read_active_units(uint32_t render_minor, uint32_t shader_engines, uint32_t arrays_per_engine);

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
