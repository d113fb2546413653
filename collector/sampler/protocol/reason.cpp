#include "collector/sampler/protocol/reason.h"

namespace wavemeter::protocol {

Explanation explain(Reason reason) {
  constexpr std::string_view kSeeKernelLog = "Counting resumes by itself. The kernel's log may name the cause.";
  constexpr std::string_view kUseNewerRocr = "Use a newer ROCr with --rocr.path.";
  switch (reason) {
    case Reason::kOk:
      return {"ok", "", ""};
    case Reason::kStarting:
      return {"starting", "The counters are being set up", ""};
    case Reason::kDisabled:
      return {"disabled", "The counters are turned off", "Start without --no-collector.counters."};
    case Reason::kPaused:
      return {"paused", "The counters are paused", "Run wavemeter resume."};
    case Reason::kLent:
      return {"lent", "Another wavemeter command has borrowed the counters", ""};
    case Reason::kStandby:
      return {"standby", "This command has not borrowed the counters", ""};
    case Reason::kIdle:
      return {"idle", "No GPU has a tenant, so all are left to sleep", ""};
    case Reason::kDutyCycle:
      return {"duty_cycle", "The duty cycle is in its off phase", ""};
    case Reason::kTimeSlicing:
      return {"time_slicing", "The sampler's process and queues would tip this GPU into time-slicing",
              "Counting resumes when its tenants leave room."};
    case Reason::kNoGpu:
      return {"no_gpu", "There is no AMD GPU to count", "Load the amdgpu driver, and check --path.sysfs."};
    case Reason::kNoTopology:
      return {"no_topology", "KFD's topology does not describe this GPU, or may not be read",
              "In a container, allow /dev/kfd and /dev/dri in its device cgroup."};
    case Reason::kUnsupportedTarget:
      return {"unsupported_target", "There are no register tables for this chip, so it gets no packets",
              "A later wavemeter may have them. Sensors, time and energy do not need them."};
    case Reason::kVirtualFunction:
      return {"virtual_function", "The counters of an SR-IOV virtual function belong to its host",
              "Pass the whole GPU through to count on it. Time and memory are still measured."};
    case Reason::kOldFirmware:
      return {"old_firmware", "Counter packets can reset a GPU with this firmware, so it gets none",
              "Update amdgpu's firmware. To count at that risk, set counters.min_firmware to off."};
    case Reason::kNoEvents:
      return {"no_events", "This GPU can count none of the events asked for", "See wavemeter list."};
    case Reason::kNoSampler:
      return {"no_sampler", "wavemeter-sampler cannot be started", "Install it beside wavemeter."};
    case Reason::kNoRocr:
      return {"no_rocr", "ROCr cannot be loaded", "Install ROCr, or name its directory with --rocr.path."};
    case Reason::kRocrFailed:
      return {"rocr_failed", "ROCr cannot start", "Allow access to /dev/kfd and to every render node in /dev/dri."};
    case Reason::kSamplerDied:
      return {"sampler_died", "The sampler ended unasked", "It is restarted by itself."};
    case Reason::kSamplerUnresponsive:
      return {"sampler_unresponsive", "The sampler stopped answering", "It is restarted by itself."};
    case Reason::kNotInRocr:
      return {"not_in_rocr", "ROCr does not list this GPU", kUseNewerRocr};
    case Reason::kOldRocr:
      return {"old_rocr", "The driver refuses the queues that this ROCr makes", kUseNewerRocr};
    case Reason::kRenderNodeRefused:
      return {"render_node_refused", "This GPU's render node cannot be used", "Allow access to it in /dev/dri."};
    case Reason::kSetupFailed:
      return {"setup_failed", "The counters could not be set up", kSeeKernelLog};
    case Reason::kOtherProfiler:
      return {"other_profiler", "Another profiler has the counters",
              "Counting resumes by itself. Run wavemeter pause before a profiler, so that its numbers are right."};
    case Reason::kHung:
      return {"hung", "The command processor did not finish a packet in time", kSeeKernelLog};
    case Reason::kQueueError:
      return {"queue_error", "The sampler's queue reported an error", kSeeKernelLog};
    case Reason::kMemoryFault:
      return {"memory_fault", "The GPU reported a memory fault in the sampler", kSeeKernelLog};
    case Reason::kGpuReset:
      return {"gpu_reset", "The GPU was reset", kSeeKernelLog};
    case Reason::kQuarantined:
      return {"quarantined", "This GPU keeps faulting and is left alone",
              "Read the kernel's log, then run wavemeter resume."};
  }
  return {"unknown", "", ""};
}

}  // namespace wavemeter::protocol
