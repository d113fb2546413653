#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavemeter {

// Whether the dispatch packets of a window say who launched its waves, or why not.
enum class PacketVerdict : uint8_t {
  kOk,
  kUnreadable,
  kOverrun,
  kTooCostly,
  kDrmJobs,
  kNoWaveCount,
  kUnexplained,
  kOverstated,
};
inline constexpr std::array<std::string_view, 8> kPacketVerdictNames = {
    "ok", "unreadable", "overrun", "too_costly", "drm_jobs", "no_wave_count", "unexplained", "overstated"};

// How one device's packets have fared.
struct PacketTotals {
  std::array<uint64_t, kPacketVerdictNames.size()> windows{};  // those with work, by PacketVerdict
  double waves = 0;
};

// A kernel goes by the address of its descriptor. This stands for all those that are not told apart.
inline constexpr uint64_t kOtherKernels = 0;
inline constexpr size_t kMaxKernelsApart = 256;

struct KernelWaves {
  uint64_t kernel = kOtherKernels;
  double waves = 0;

  // Under the kernel with more waves.
  KernelWaves& operator+=(const KernelWaves& other) {
    if (other.waves > waves) kernel = other.kernel;
    waves += other.waves;
    return *this;
  }
};

// The dispatches on either side of a queue's read index. Firmware moves it when a kernel starts or when it ends, so
// either may be running.
struct Frontier {
  KernelWaves last;
  KernelWaves next;
  double reach = 0;  // the waves from `next` on that may have begun, were the index to lag

  Frontier& operator+=(const Frontier& other) {
    last += other.last;
    next += other.next;
    reach += other.reach;
    return *this;
  }
};

// How far the waves that a process had launched by the end of a window can be from what its packets were taken to say.
struct Leeway {
  Frontier frontier;  // at the first read after that end
  // The read index passed some waves between the reads around that end. They were divided by time, into:
  double before_end = 0;
  double after_end = 0;
  double last_before = 0;  // those of the last dispatch at the first of these reads
};

}  // namespace wavemeter
