#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "collector/model/counts.h"
#include "collector/model/workload.h"

namespace wavemeter::ledger {

// How a window was divided, from the most trustworthy to the least.
enum class Method : uint8_t { kExclusive, kSole, kEstimated };
inline constexpr std::array kMethods = {Method::kExclusive, Method::kSole, Method::kEstimated};

constexpr std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, kMethods.size()> kNames = {"exclusive", "sole", "estimated"};
  return kNames.at(static_cast<size_t>(method));
}

// What one workload or process has used of one device. Whatever was never measured is empty.
struct Usage {
  std::vector<EventCounts> events;                 // per cell, in the dimensions of workloads.dimensions
  std::array<Duration, kMethods.size()> active{};  // indexed by Method; split where it overlapped with others
  std::optional<Method> last_method;               // of the latest window in which it was active
  std::optional<uint64_t> packets;
  std::optional<uint64_t> jobs;
  std::optional<uint64_t> vram_bytes;  // now
  bool present = false;                // it had a queue or a job in the latest window
};

struct WorkloadAccount {
  DeviceId device = 0;
  WorkloadId workload = kUnattributed;
  Usage usage;
  std::optional<Duration> allocated;
};

struct ProcessAccount {
  DeviceId device = 0;
  ProcessKey process;  // a device has one account for each pid: the latest process's
  WorkloadId workload = kUnattributed;
  Usage usage;
  bool has_series = false;  // --collector.processes is on, and it fits within workloads.max_series
};

struct LedgerSnapshot {
  std::vector<WorkloadAccount> workloads;  // sorted by device, then workload
  std::vector<ProcessAccount> processes;   // sorted by device, then pid; kept also while their series are off
  bool process_series = false;             // --collector.processes
  size_t workload_count = 0;               // those that count against workloads.max_workloads
  size_t series_count = 0;                 // those that count against workloads.max_series
  size_t untracked_processes = 0;          // on a GPU now, but past the limit of process accounts or series
  size_t max_workloads = 0;
  size_t max_series = 0;
};

}  // namespace wavemeter::ledger
