#pragma once

#include <cstdint>

#include "collector/sampler/protocol/messages.h"
#include "collector/sampler/rocr/api.h"

namespace wavemeter::sampler {

// Loads and starts ROCr, and returns the greeting for the daemon. From then on, GPU faults and resets are reported to
// the daemon, where ROCr would abort.
protocol::Reply start_runtime();

// Says which device a fault on `agent` belongs to.
void watch_for_faults(hsa_agent_t agent, DeviceId device);

// Fails, naming the node, where it cannot be opened.
Result<> check_render_node(uint32_t render_minor);

}  // namespace wavemeter::sampler
