#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/model/counts.h"
#include "collector/model/workload.h"

namespace wavemeter {

// How a window was divided, from the most trustworthy to the least.
enum class Method : uint8_t { kExclusive, kSole, kPackets, kEstimated };
inline constexpr std::array kMethods = {Method::kExclusive, Method::kSole, Method::kPackets, Method::kEstimated};

constexpr std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, kMethods.size()> kNames = {"exclusive", "sole", "packets", "estimated"};
  return kNames.at(static_cast<size_t>(method));
}

// Whole numbers, so that shares add up exactly.
using Microjoules = uint64_t;

constexpr double to_joules(Microjoules energy) { return static_cast<double>(energy) / 1e6; }

struct Energy {
  Microjoules active = 0;
  Microjoules idle = 0;
  bool includes_cpu = false;  // some of it is that of an APU's whole package

  Microjoules total() const { return active + idle; }
  Energy& operator+=(const Energy& other) {
    active += other.active;
    idle += other.idle;
    includes_cpu = includes_cpu || other.includes_cpu;
    return *this;
  }
  bool operator==(const Energy&) const = default;
};

// What was never measured stays empty.
template <typename T>
void add_to(std::optional<T>& total, const std::type_identity_t<std::optional<T>>& amount) {
  if (!amount) return;
  if (!total) total.emplace();
  *total += *amount;
}

// What one workload or process has used of one device since its series began. Whatever was never measured is empty.
struct Usage {
  DeviceId device = 0;
  // In the dimensions of workloads.dimensions. What was counted with fewer of them follows, under the same event.
  std::vector<EventCounts> events;
  NamedCounts uncertain;                           // the part of each that may belong to a neighbour
  std::array<Duration, kMethods.size()> active{};  // indexed by Method; split where it overlapped with others
  std::optional<Method> last_method;               // of the latest window in which it was active
  std::optional<Duration> waiting;
  std::optional<uint64_t> packets;
  std::optional<uint64_t> jobs;
  std::optional<Duration> allocated;
  std::optional<Energy> energy;
  double active_watts = 0;             // the mean over the latest step
  std::optional<uint64_t> vram_bytes;  // now
  std::optional<uint64_t> gtt_bytes;   // now
  bool present = false;                // it had a queue, a job or memory in the latest window
};

using WallTime = std::chrono::sys_time<Duration>;

// What one workload used of one device in one stretch of one day in UTC.
struct JobRecord {
  uint64_t serial = 0;  // unique while the daemon runs
  WorkloadLabels labels;
  JobOwner owner;
  std::string gpu;
  std::optional<uint32_t> partition;
  double gpu_fraction = 1;  // the device's part of its board
  Board board;
  WallTime start;
  WallTime end;
  Duration active{};
  Duration estimated{};  // the part of `active` in which its shares were estimated
  Duration waiting{};
  Duration allocated{};
  std::optional<Energy> energy;
  std::optional<uint64_t> peak_vram_bytes;
  std::optional<uint64_t> peak_gtt_bytes;
  NamedCounts events;
  NamedCounts uncertain;  // without the events of which it is 0
  NamedCounts missed;     // nanoseconds of `active` in which an event was not counted, where they matter
  bool operator==(const JobRecord&) const = default;
};

}  // namespace wavemeter
