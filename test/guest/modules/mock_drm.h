// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

// The ioctls of mock_drm, which have the numbers of amdgpu's CS, GEM_VA and WAIT_CS.

#include <linux/ioctl.h>
#include <linux/types.h>

// Queues a job of so many nanoseconds.
#define DRM_IOCTL_MOCK_SUBMIT _IOW('d', 0x44, __u64)
// The same, as a job of the driver's own, such as a page table update.
#define DRM_IOCTL_MOCK_DRIVER_JOB _IOW('d', 0x48, __u64)
// Waits for the client's last job, and returns the nanoseconds for which its jobs really held the ring.
#define DRM_IOCTL_MOCK_WAIT _IOR('d', 0x49, __u64)
