#include "collector/sources/presence/statuses.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace wavemeter::activity {
namespace {

constexpr const char* kWithoutMemory =
    "KFD's sysfs says who is on a GPU but not who is active, so a shared GPU's counts are rough estimates.";
constexpr const char* kWithoutProbes =
    "Falling back to KFD's sysfs and a search of tenants' memory, which finds queues late and can miss short jobs.";

bool has(int capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

// The kernel gives EPERM both to a caller without privileges and for a program that it does not allow.
bool has_bpf_privileges() { return has(CAP_SYS_ADMIN) || (has(CAP_BPF) && has(CAP_PERFMON)); }

bool may_read_others_descriptors() {
  return has(CAP_SYS_PTRACE) && (has(CAP_DAC_READ_SEARCH) || has(CAP_DAC_OVERRIDE));
}

}  // namespace

SourceStatus process_list_status(const Result<>& listing, bool shows_host_pids, uint64_t unverified) {
  // A node without KFD has no ROCm process to miss.
  if (!listing && listing.error().code != ENOENT) {
    return {.collector = "activity",
            .reason = "unreadable",
            .detail = listing.error().message,
            .remedy = "Mount the host's /sys, and point --path.sysfs at it."};
  }
  if (!shows_host_pids && unverified > 0) {
    return {.collector = "activity",
            .reason = "pid_namespace",
            .detail = "Some GPU processes cannot be seen from this pid namespace, so their use is unattributed.",
            .remedy = "Run in the host's pid namespace: hostPID in Kubernetes, --pid=host in Docker."};
  }
  return working("activity");
}

SourceStatus stalled_status() {
  return {.collector = "activity",
          .reason = "stalled",
          .detail = "A read of a tenant's queue or of KFD's sysfs has not returned, so every tenant may be active.",
          .remedy = "Look in the kernel's log for a hung task or a GPU reset."};
}

SourceStatus ebpf_status(bool enabled, const Result<>& probes, uint64_t refused_processes) {
  if (!enabled) {
    return {.collector = "ebpf",
            .reason = "disabled",
            .detail = fmt::format("eBPF is turned off, and no tenant's memory is read. {}", kWithoutMemory),
            .remedy = "Turn it on with --collector.ebpf."};
  }
  if (probes && refused_processes == 0) return working("ebpf");
  if (probes) {
    return {
        .collector = "ebpf",
        .reason = "memory_refused",
        .detail = fmt::format("Some tenants' memory, which holds their queues, may not be read. {}", kWithoutMemory),
        .remedy = "Grant CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, and check AppArmor, SELinux and Yama."};
  }
  SourceStatus status{
      .collector = "ebpf",
      .detail = fmt::format("{}. {}", probes.error().message, refused_processes > 0 ? kWithoutMemory : kWithoutProbes)};
  if (!has_bpf_privileges()) {
    status.reason = "no_privileges";
    status.remedy = "Grant CAP_BPF and CAP_PERFMON, with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.";
  } else if (probes.error().code == EPERM) {
    status.reason = "refused";
    status.remedy =
        "Leave --ebpf.hook at auto, and check seccomp, kernel lockdown, user namespaces and RLIMIT_MEMLOCK.";
  } else {
    status.reason = "unsupported_kernel";
    status.remedy = "Use x86-64 Linux 5.10 or later, built with BTF. --log.level debug shows the kernel's reason.";
  }
  return status;
}

SourceStatus jobs_status(bool paused, const Result<>& probes) {
  if (probes) return working("drm_jobs");
  if (paused) {
    return {.collector = "drm_jobs", .reason = "paused", .detail = "The DRM scheduler is not traced during a pause."};
  }
  const std::string& cause = probes.error().message;
  if (may_read_others_descriptors()) {
    return {.collector = "drm_jobs",
            .up = true,
            .reason = "fdinfo",
            .detail = fmt::format("Vulkan, OpenGL and video work is read from fdinfo, which is coarser: {}.", cause)};
  }
  return {
      .collector = "drm_jobs",
      .reason = "no_privileges",
      .detail = fmt::format("Other users' Vulkan, OpenGL and video work is unseen: fdinfo is refused, and {}.", cause),
      .remedy = "Grant CAP_BPF and CAP_PERFMON, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH."};
}

}  // namespace wavemeter::activity
