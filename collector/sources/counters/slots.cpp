#include "collector/sources/counters/slots.h"

#include <algorithm>

#include "base/files.h"
#include "pm4/targets.h"

namespace wavemeter::counters {
namespace {

// The file has one number for each partition.
bool enforces_isolation(const Device& device) {
  if (device.sysfs.empty()) return false;
  const std::string text = read_value(device.sysfs + "/enforce_isolation").value_or("");
  const std::vector<std::string_view> values = split(text, ' ');
  const size_t index = device.partition.value_or(0);
  return index < values.size() && values[index] != "0";
}

bool fits(const SlotLimits& limits, uint32_t processes, uint32_t queues) {
  return (limits.processes == 0 || processes <= limits.processes) && (limits.queues == 0 || queues <= limits.queues);
}

}  // namespace

SlotLimits read_slot_limits(const std::string& sysfs, const Device& device) {
  if (!device.compute) return {};
  SlotLimits limits{.queues = device.compute->queue_slots};
  const pm4::Target* target = pm4::find_target(device.target);
  if (target == nullptr) return limits;
  const bool cpx = device.partition && device.compute->xccs == 1 && target->cpx_process_slots != 0;
  limits.processes = cpx ? target->cpx_process_slots : target->process_slots;
  if (!target->generation.time_slices) return limits;

  const auto cap = read_integer<int32_t>(sysfs + "/module/amdgpu/parameters/hws_max_conc_proc");
  if (cap && *cap >= 0) limits.processes = std::clamp<uint32_t>(static_cast<uint32_t>(*cap), 1, limits.processes);
  if (enforces_isolation(device)) limits.processes = 1;
  return limits;
}

bool sampler_would_tip(const SlotLimits& limits, const Presence& tenants) {
  return fits(limits, tenants.kfd_processes, tenants.compute_queues) &&
         !fits(limits, tenants.kfd_processes + 1, tenants.compute_queues + kSamplerQueues);
}

}  // namespace wavemeter::counters
