#include "collector/sources/probes/locked_memory.h"

#include <sys/resource.h>

#include <cerrno>
#include <optional>

#include "collector/sources/probes/kernel_version.h"

namespace wavemeter::activity {
namespace {

std::optional<rlimit> limit_on_maps() {
  rlimit limit{};
  if (kernel_is_at_least(5, 11) || ::getrlimit(RLIMIT_MEMLOCK, &limit) != 0) return std::nullopt;
  return limit.rlim_cur == RLIM_INFINITY ? std::nullopt : std::optional(limit);
}

}  // namespace

void raise_locked_memory_limit() {
  const auto limit = limit_on_maps();
  if (!limit) return;
  for (const rlim_t bytes : {RLIM_INFINITY, limit->rlim_max}) {
    const rlimit raised{bytes, bytes};
    if (::setrlimit(RLIMIT_MEMLOCK, &raised) == 0) return;
  }
}

Failure fail_to_load(std::string_view subject, int code) {
  Failure failure = fail_errno(subject, code);
  if (const auto limit = limit_on_maps(); limit && code == EPERM) {
    failure.value().message += fmt::format(
        "; before Linux 5.11 maps count against RLIMIT_MEMLOCK, which is {} KiB here (ulimit -l, LimitMEMLOCK)",
        limit->rlim_cur / 1024);
  }
  return failure;
}

}  // namespace wavemeter::activity
