#pragma once

#include <cstdint>

// The part of each ioctl that needs the caller's memory or threads; the node does the rest. They return 0 or an errno
// value.
namespace emu::preload {

int kfd_ioctl(int fd, uint32_t command, void* argument);
int drm_ioctl(uint32_t render_minor, uint32_t command, void* argument);

}  // namespace emu::preload
