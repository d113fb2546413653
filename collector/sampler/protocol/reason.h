#pragma once

#include <cstdint>
#include <string_view>

namespace wavemeter::protocol {

// Why a device is or is not being counted.
enum class Reason : uint8_t {
  kOk,
  kStarting,
  // By choice.
  kDisabled,
  kPaused,
  kLent,
  kStandby,
  kIdle,
  kDutyCycle,
  kTimeSlicing,
  // The device cannot be counted.
  kNoGpu,
  kNoTopology,
  kUnsupportedTarget,
  kVirtualFunction,
  kOldFirmware,
  kNoEvents,
  // The sampler does not run.
  kNoSampler,
  kNoRocr,
  kRocrFailed,
  kSamplerDied,
  kSamplerUnresponsive,
  // Tried, and to be tried again.
  kNotInRocr,
  kOldRocr,
  kRenderNodeRefused,
  kSetupFailed,
  kOtherProfiler,
  // Faults on the GPU.
  kHung,
  kQueueError,
  kMemoryFault,
  kGpuReset,
  kQuarantined,
};

struct Explanation {
  std::string_view word;  // the label's value
  std::string_view cause;
  std::string_view remedy;
};
Explanation explain(Reason reason);

constexpr bool is_gpu_fault(Reason reason) { return reason >= Reason::kHung && reason <= Reason::kGpuReset; }

}  // namespace wavemeter::protocol
