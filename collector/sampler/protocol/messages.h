#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/time.h"
#include "collector/model/device.h"
#include "collector/sampler/protocol/reason.h"
#include "config/settings.h"

// What the daemon and wavemeter-sampler say to each other: one struct in each packet of a socket pair. Both come from
// one build. A device has at most one request outstanding, and the end of the stream tells the sampler to exit.
namespace wavemeter::protocol {

inline constexpr int kSamplerSocket = 3;
inline constexpr DeviceId kNoDevice = std::numeric_limits<DeviceId>::max();
inline constexpr size_t kMaxEventsPerPass = 128;
inline constexpr size_t kMaxResultBytes = size_t{128} << 10;

// How long the sampler waits for a GPU, which normally takes well under a millisecond.
inline constexpr Duration kGpuPatience = std::chrono::seconds(2);

// Cut to its capacity.
template <size_t Capacity>
class FixedText {
 public:
  FixedText() = default;
  FixedText(std::string_view text) : size_(std::min(text.size(), Capacity)) {  // NOLINT(google-explicit-constructor)
    std::copy_n(text.begin(), size_, bytes_.begin());
  }
  std::string_view view() const { return {bytes_.data(), std::min(size_, Capacity)}; }

 private:
  size_t size_ = 0;
  std::array<char, Capacity> bytes_{};
};

enum class Command : uint8_t {
  kOpen,          // take the profiler lock and create the queue
  kStart,         // count `events` from zero
  kRead,          //
  kReadAndStart,  // if `events` are those being counted, as little time as can be is lost in between
  kReadAndClose,  // then send STOP, and give up the queue and the lock
  kClose,         // give them up without a packet: the counters are not ours
};

struct EventCode {
  uint16_t block = 0;  // its place among the target's blocks
  uint16_t id = 0;
  bool operator==(const EventCode&) const = default;
};

struct Request {
  Command command = Command::kRead;
  DeviceId device = kNoDevice;

  // For kRead: how long the answer can wait.
  Duration leisure{};

  // For kOpen.
  FixedText<16> target;
  FixedText<16> gpu;
  FixedText<512> sysfs;  // the GPU's PCI directory
  uint32_t render_minor = 0;
  ComputeNode compute;
  uint32_t lock_gpu_id = 0;  // the partition through which to take the GPU's profiler lock
  config::PowerState power_state = config::PowerState::kUnchanged;
  config::ProfilerIoctl profiler_ioctl = config::ProfilerIoctl::kAuto;
  bool read_back = true;

  uint32_t event_count = 0;
  std::array<EventCode, kMaxEventsPerPass> events{};
};

// Whether the sampler holds the driver's profiler lock.
enum class ProfilerAccess : uint8_t { kGranted, kNoIoctl, kNotPermitted, kMayDeadlock, kTurnedOff };

// How the driver answered the profiler ioctl's version operation. All zero where it did not.
struct ProfilerDriver {
  uint32_t number = 0;
  uint32_t payload_byte = 0;
  uint32_t version = 0;
  bool operator==(const ProfilerDriver&) const = default;
};

struct ProfilerGrant {
  ProfilerAccess access = ProfilerAccess::kGranted;
  ProfilerDriver driver;
  bool frees_perfmon_clock = false;
  // When the lock was taken, if that was through another partition: this one's older queues are then not counted.
  std::optional<TimePoint> misses_queues_before;
};

// What the select registers held at a read.
enum class Selects : uint8_t { kOurs, kCleared, kForeign, kUnread };

// A read's result buffer follows in the same packet. With kNoDevice it is the sampler's greeting, or its fault.
// A fault may also come unasked.
struct Reply {
  DeviceId device = kNoDevice;
  Reason reason = Reason::kOk;
  FixedText<256> detail;  // of a fault; in the greeting, ROCr's file; after kOpen, why the power state was not set
  FixedText<16> rocr_version;

  // After kOpen.
  ProfilerGrant profiler;
  uint32_t array_count = 0;
  std::array<uint32_t, 32> active_wgps{};
  uint32_t l2_channels = 0;

  // The GPU took its sample between these two, normally within microseconds of the first.
  TimePoint submitted;
  TimePoint completed;
  Selects selects = Selects::kOurs;
  TimePoint started;  // when the counters last started from zero
  // Whether RDNA may have saved power since the last start or read: by GFXOFF and, if it can, by gating its perfmon
  // clock.
  bool clock_gated = false;
};

static_assert(std::is_trivially_copyable_v<Request> && std::is_trivially_copyable_v<Reply>);

}  // namespace wavemeter::protocol
