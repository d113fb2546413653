#include <cstdlib>

#include "collector/sources/sensors/firmware_samples.h"
#include "collector/sources/sensors/gpu_metrics.h"
#include "collector/sources/sensors/sample_list.h"
#include "collector/sources/sensors/throttling.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter::sensors;
  const auto metrics = parse_gpu_metrics({reinterpret_cast<const char*>(data), size});
  if (!metrics) return 0;
  std::vector<Sample> samples;
  offer_firmware_samples(*metrics, {}, size % 9, samples);
  ThrottleTracker tracker(size % 2 == 0 ? 0x66A1 : 0x74A1);
  for (const int second : {1, 2})
    tracker.update(*metrics, wavemeter::TimePoint(std::chrono::seconds(second)), 100, samples);
  for (const Sample& sample : samples) {
    if (!is_plausible(sample.quantity, sample.value)) std::abort();
  }
  return 0;
}
