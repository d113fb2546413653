#pragma once

#include <cstdint>
#include <vector>

#include "collector/sources/sensors/apu_units.h"
#include "collector/sources/sensors/gpu_metrics.h"
#include "collector/sources/sensors/snapshot.h"

namespace wavemeter::sensors {

// Offers all that one table says by itself, but for the socket's power and throttling. `partitions` is 0 on a whole
// GPU.
void offer_firmware_samples(const GpuMetrics& metrics, const ApuUnits& units, uint32_t partitions,
                            std::vector<Sample>& samples);

}  // namespace wavemeter::sensors
