#pragma once

#include <string_view>

#include "base/result.h"

// Before Linux 5.11, all of a user's BPF maps and programs together count against the loader's RLIMIT_MEMLOCK.
namespace wavemeter::activity {

// On such a kernel, raises the limit as far as this process may. Only CAP_SYS_RESOURCE can remove it.
void raise_locked_memory_limit();

// As fail_errno. It names the limit where that may be the cause, for which the kernel has no error of its own.
Failure fail_to_load(std::string_view subject, int code);

}  // namespace wavemeter::activity
