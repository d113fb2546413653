#pragma once

#include <string>

#include "collector/model/activity.h"
#include "collector/model/device.h"

// A GPU runs only so many processes and queues at once. Past either limit, those before RDNA3 give everyone time
// slices.
namespace wavemeter::counters {

// Its own, and ROCr's utility queue, which stays until the sampler exits.
inline constexpr uint32_t kSamplerQueues = 2;

struct SlotLimits {
  uint32_t processes = 0;  // 0: unknown
  uint32_t queues = 0;

  bool operator==(const SlotLimits&) const = default;
};

SlotLimits read_slot_limits(const std::string& sysfs, const Device& device);

// Whether the tenants fit alone, but not with the sampler.
bool sampler_would_tip(const SlotLimits& limits, const Presence& tenants);

}  // namespace wavemeter::counters
