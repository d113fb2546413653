#pragma once

#include <cstdint>

namespace emu::preload {

// Makes a queue ioctl that has been answered already as a real system call, which a seccomp filter turns into a
// success. A probe on the system call's exit then sees what it would see with the driver.
void repeat_for_probes(int fd, uint32_t command, void* argument);

}  // namespace emu::preload
