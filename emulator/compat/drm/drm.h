// <linux/kfd_ioctl.h> includes this path, which Debian leaves to libdrm under another name.
#pragma once

#include <libdrm/drm.h>
