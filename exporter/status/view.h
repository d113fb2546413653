#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "collector/model/status.h"
#include "exporter/figures/figures.h"
#include "pm4/location.h"
#include "pm4/topology.h"

namespace wavemeter {
struct Snapshot;
}

// A snapshot as people and tools see it: by GPU, with names in place of ids. /status.json is this, member for member.
// Counts and seconds are totals; whoever wants a rate takes two views.
namespace wavemeter::status {

struct Counts {
  std::string event;
  uint64_t total = 0;
  uint64_t uncertain = 0;               // of a share: the part that may belong to a neighbour
  std::vector<std::string> dimensions;  // those that the collector keeps for it
  std::vector<pm4::Location> cells;     // only where the query asks for them
  std::vector<uint64_t> values;         // one for each cell
};

struct EventView {
  std::string name;
  std::string block;
  std::string unit;
  std::string meaning;
  double seconds = 0;
  bool stuck = false;
  std::optional<Counts> counts;  // empty where it is stuck or has not been counted
};

// What a workload or a process has used of one device.
struct UsageView {
  double active_seconds = 0;
  double estimated_seconds = 0;  // the part of them in which its shares were estimated
  double waiting_seconds = 0;
  std::string method;  // of the latest window in which it was active
  bool present = false;
  std::optional<uint64_t> vram_bytes;
  std::optional<uint64_t> gtt_bytes;
  std::optional<uint64_t> packets;
  std::optional<double> active_joules;  // these two only of a workload
  std::optional<double> idle_joules;
  std::vector<Counts> counts;  // of the query's events
};

struct WorkloadView {
  uint64_t id = 0;
  std::string kind;
  std::string name;
  std::optional<double> watts;  // above idle
  UsageView usage;
  std::optional<figures::Assessment> assessment;  // of the last seconds, where the query asks and it is present
};

struct ProcessView {
  int32_t pid = 0;
  uint64_t start_ticks = 0;
  std::string comm;
  uint64_t workload = 0;
  std::vector<int32_t> ancestors;
  UsageView usage;
};

// Of the physical GPU, so its partitions all have the same.
struct SensorView {
  std::optional<double> watts;
  std::optional<double> busy_ratio;
  std::optional<double> clock_hertz;
  std::optional<double> vram_used_bytes;
  std::optional<double> vram_total_bytes;
  std::optional<double> gtt_used_bytes;
  std::optional<double> gtt_total_bytes;
  std::map<std::string, double> celsius;           // by sensor
  std::map<std::string, double> critical_celsius;  // by sensor
  std::optional<std::vector<std::string>> throttled_by;
  std::string performance_level;
  std::optional<double> split_seconds;  // on the clock of monotonic_seconds: the moment that joules have reached
  std::optional<double> idle_watts;     // while it is unknown, workloads' watts include it
};

struct BusyView {
  double seconds = 0;
  double measured_seconds = 0;
  std::optional<double> last_ratio;  // of the latest window
};

struct GpuView {
  std::string gpu;
  std::optional<uint32_t> partition;
  std::string model;
  std::string target;
  bool apu = false;  // its watts, and its workloads', include the CPU
  std::optional<uint32_t> render_minor;
  uint32_t kfd_id = 0;
  uint32_t max_clock_mhz = 0;
  uint32_t cp_firmware = 0;
  Board board;
  std::optional<pm4::Topology> topology;
  bool counting = false;
  uint32_t passes = 0;
  double window_seconds = 0;
  std::optional<double> last_read_seconds;  // on the clock of monotonic_seconds
  double totals_seconds = 0;                // likewise: the moment that its workloads' totals have reached
  uint64_t gfxoff_restarts = 0;
  BusyView busy;
  SensorView sensors;
  std::vector<EventView> events;
  std::map<std::string, std::string> skipped;  // event to reason
  std::vector<WorkloadView> workloads;
  std::vector<ProcessView> processes;

  // 0000:03:00.0, or 0000:03:00.0/2 for a partition.
  std::string name() const;
  const EventView* find(std::string_view event) const;
};

// One reason why a GPU is not healthy.
struct Problem {
  std::string reason;
  std::string detail;
  std::string remedy;
  bool critical = false;
};

// Of a physical GPU, also one that has gone.
struct HealthView {
  std::string gpu;
  std::string model;
  std::optional<bool> healthy;  // empty where it is not known
  std::vector<Problem> problems;
};

struct NodeView {
  std::string node;
  double monotonic_seconds = 0;
  bool ready = false;
  std::string rocr_library;
  std::string rocr_version;
  uint64_t opaque_queues = 0;          // those whose work cannot be watched
  std::optional<int32_t> sampler_pid;  // only for a local audience
  std::vector<SourceStatus> collectors;
  std::vector<GpuView> gpus;
  std::vector<HealthView> health;
  bool lists_processes = false;

  const GpuView* find(std::string_view name) const;
  // The collector's status for that device, else for its physical GPU, else for the node. Null where it has none.
  const SourceStatus* status_of(std::string_view collector, const GpuView& gpu) const;
};

// Pids and commands are not for the network, unless the scrape has them too.
enum class Audience : uint8_t { kNetwork, kLocal };

// `query` is events=A,B: those get their cells, and each workload's and process's share. A local audience that adds
// &shares=cells gets the shares cell by cell. &figures adds workloads' assessments. Anything else in it is ignored.
NodeView view_of(const Snapshot& snapshot, std::string_view query, Audience audience);

std::string device_name(std::string_view gpu, std::optional<uint32_t> partition);
}  // namespace wavemeter::status
