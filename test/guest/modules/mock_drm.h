// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// The ioctls of mock_drm, which have the numbers of amdgpu's CTX, CS, GEM_VA and WAIT_CS.

#include <linux/ioctl.h>
#include <linux/types.h>

// What each client may map, from offset 0.
#define MOCK_MEMORY_BYTES (8 * 4096)

// Moves a client that has had no job yet from the graphics ring to the video ring.
#define DRM_IOCTL_MOCK_USE_VIDEO _IO('d', 0x42)
// Queues a job of so many nanoseconds.
#define DRM_IOCTL_MOCK_SUBMIT _IOW('d', 0x44, __u64)
// The same, as a job of the driver's own, such as a page table update.
#define DRM_IOCTL_MOCK_DRIVER_JOB _IOW('d', 0x48, __u64)
// Waits for the client's last job, and returns the nanoseconds for which its jobs really held the ring.
#define DRM_IOCTL_MOCK_WAIT _IOR('d', 0x49, __u64)
