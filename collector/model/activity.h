#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"
#include "collector/model/launches.h"
#include "collector/model/workload.h"

namespace wavemeter {

// One process that had a queue, a DRM job or memory on a device during some part of a window.
struct ProcessUse {
  ProcessKey process;
  bool only_memory = false;  // it holds memory, but has neither a queue nor a job
  bool doubtful = false;     // it may have been active outside its spans: unknown addresses, or a failed or late read
  Duration fringe{};     // the time between two reads, in or just after the window, in which its work began or ended
  uint64_t packets = 0;  // AQL packets submitted in this window
  uint64_t jobs = 0;     // DRM jobs submitted in this window
  bool packets_known = false;
  bool jobs_known = false;
  bool stranger = false;  // it is no process, but stands for any that came and went unseen
  bool polls = false;     // it waited with a kernel that spins, which keeps the GPU busy
  PacketVerdict rings = PacketVerdict::kOk;
  Leeway leeway;
  std::optional<TimePoint> last_submit;  // may lie before the window
  std::optional<uint32_t> cu_occupancy;
  std::optional<uint64_t> vram_bytes;
  std::optional<uint64_t> gtt_bytes;
};

// A stretch of the window in which a process had work outstanding. Spans may overlap, also those of one process.
struct ActiveSpan {
  uint32_t use = 0;  // index into WindowActivity::uses
  TimePoint begin;
  TimePoint end;
};

// The waves of one kernel's dispatches that a process's read indices passed. A kernel can have several.
struct Launch {
  uint32_t use = 0;
  KernelWaves waves;
};

// Who was on one device during one window. Reused from window to window, so that filling it does not allocate.
struct WindowActivity {
  std::vector<ProcessUse> uses;
  std::vector<ActiveSpan> spans;       // of work that runs shaders
  std::vector<ActiveSpan> side_spans;  // of work on video and copy engines
  std::vector<ActiveSpan> waits;       // of packets that only wait
  std::vector<Launch> launches;
};

// Who is on a device now. The sampler is left out.
struct Presence {
  uint32_t workloads = 0;
  uint32_t kfd_processes = 0;   // those with a queue
  uint32_t compute_queues = 0;  // SDMA queues take no compute slot
  bool packets_serve = false;   // they have lately told who launched what
  bool operator==(const Presence&) const = default;
};

}  // namespace wavemeter
