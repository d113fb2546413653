// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A render node with the kernel's real DRM scheduler. Like a GPU's, each ring holds two jobs and runs one at a time.

#include "mock_drm.h"

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/gpu_scheduler.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

struct ring {
  const char* name;    // as amdgpu names such a ring
  const char* engine;  // and its engine in fdinfo
  struct drm_gpu_scheduler scheduler;
  u64 fence_context, fence_seqno;
  ktime_t booked_until, last_finish;
};

struct client {
  struct ring* ring;
  struct drm_sched_entity entity;
  struct dma_fence* last_job;
  u64 id;
  void* memory;
};

struct job {
  struct drm_sched_job base;
  struct run* run;
};

// A job's time on the ring. It can outlive the job and its client.
struct run {
  struct dma_fence fence;  // first, because the fence is what gets freed
  struct hrtimer timer;
  struct ring* ring;
  u64 client_id;
  u64 length;
  ktime_t handed_over;
};

static struct platform_device* parent;
static struct drm_device* drm;
static struct ring graphics = {"gfx_0.0.0", "gfx"}, video = {"vcn_unified_0", "enc"};
static DEFINE_SPINLOCK(fence_lock);
static atomic64_t clients_so_far;
static u64 ring_time[1024];

static u64* ring_time_of(u64 client_id) { return &ring_time[client_id % ARRAY_SIZE(ring_time)]; }

static const char* fence_name(struct dma_fence* fence) { return KBUILD_MODNAME; }
static const struct dma_fence_ops fence_ops = {.get_driver_name = fence_name, .get_timeline_name = fence_name};

// An emulated machine's timers are often late, so the truth is measured here.
static enum hrtimer_restart finish(struct hrtimer* timer) {
  struct run* run = container_of(timer, struct run, timer);
  const ktime_t now = ktime_get();
  *ring_time_of(run->client_id) += now - max(run->handed_over, run->ring->last_finish);
  run->ring->last_finish = now;
  dma_fence_signal(&run->fence);
  dma_fence_put(&run->fence);
  return HRTIMER_NORESTART;
}

static struct dma_fence* run_job(struct drm_sched_job* base) {
  struct run* run = xchg(&container_of(base, struct job, base)->run, NULL);
  struct ring* ring = run->ring;
  run->handed_over = ktime_get();
  ring->booked_until = max(run->handed_over, ring->booked_until) + run->length;
  dma_fence_init(&run->fence, &fence_ops, &fence_lock, ring->fence_context, ++ring->fence_seqno);
  dma_fence_get(&run->fence);
#ifdef HAS_TIMER_SETUP
  hrtimer_setup(&run->timer, finish, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#else
  hrtimer_init(&run->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
  run->timer.function = finish;
#endif
  hrtimer_start(&run->timer, ring->booked_until, HRTIMER_MODE_ABS);
  return &run->fence;
}

static void free_job(struct drm_sched_job* base) {
  struct job* job = container_of(base, struct job, base);
  drm_sched_job_cleanup(base);
  kfree(job->run);
  kfree(job);
}

static int init_job(struct job* job, struct client* client) {
#if defined(HAS_CLIENT_ID)
  return drm_sched_job_init(&job->base, &client->entity, 1, client, client->id);
#elif defined(HAS_CREDITS)
  return drm_sched_job_init(&job->base, &client->entity, 1, client);
#else
  return drm_sched_job_init(&job->base, &client->entity, client);
#endif
}

static int push_job(struct client* client, u64 length, u64 charged_to) {
  struct job* job = kzalloc(sizeof(*job), GFP_KERNEL);
  struct run* run = kzalloc(sizeof(*run), GFP_KERNEL);
  const int error = job && run ? init_job(job, client) : -ENOMEM;
  if (error) {
    kfree(job);
    kfree(run);
    return error;
  }
  run->ring = client->ring;
  run->client_id = charged_to;
  run->length = length;
  job->run = run;
  dma_fence_put(client->last_job);
#ifdef HAS_JOB_ARM
  drm_sched_job_arm(&job->base);
  client->last_job = dma_fence_get(&job->base.s_fence->finished);
  drm_sched_entity_push_job(&job->base);
#else
  client->last_job = dma_fence_get(&job->base.s_fence->finished);
  drm_sched_entity_push_job(&job->base, &client->entity);
#endif
  return 0;
}

static int submit(struct drm_device* device, void* length, struct drm_file* file) {
  struct client* client = file->driver_priv;
  return push_job(client, *(u64*)length, client->id);
}

static int submit_driver_job(struct drm_device* device, void* length, struct drm_file* file) {
  return push_job(file->driver_priv, *(u64*)length, 0);
}

static int wait_for_jobs(struct drm_device* device, void* total, struct drm_file* file) {
  struct client* client = file->driver_priv;
  const long error = client->last_job ? dma_fence_wait(client->last_job, true) : 0;
  *(u64*)total = *ring_time_of(client->id);
  return error;
}

static int join_ring(struct client* client, struct ring* ring) {
  struct drm_gpu_scheduler* schedulers = &ring->scheduler;
  client->ring = ring;
  return drm_sched_entity_init(&client->entity, DRM_SCHED_PRIORITY_NORMAL, &schedulers, 1, NULL);
}

static int use_video(struct drm_device* device, void* nothing, struct drm_file* file) {
  struct client* client = file->driver_priv;
  if (client->last_job) return -EBUSY;
  drm_sched_entity_fini(&client->entity);
  return join_ring(client, &video);
}

static int access_memory(struct vm_area_struct* area, unsigned long address, void* buffer, int size, int write) {
  if (write || address + size > area->vm_end) return -EIO;
  memcpy(buffer, area->vm_private_data + (address - area->vm_start), size);
  return size;
}

// Like a buffer in VRAM or GTT, it has no pages that another process could pin: only the callback reaches it.
static int map_memory(struct file* file, struct vm_area_struct* area) {
  static const struct vm_operations_struct area_ops = {.access = access_memory};
  struct client* client = ((struct drm_file*)file->private_data)->driver_priv;
  if (area->vm_pgoff + vma_pages(area) > MOCK_MEMORY_BYTES / PAGE_SIZE) return -EINVAL;
  if (!client->memory) client->memory = alloc_pages_exact(MOCK_MEMORY_BYTES, GFP_KERNEL | __GFP_ZERO);
  if (!client->memory) return -ENOMEM;
  area->vm_ops = &area_ops;
  area->vm_private_data = client->memory + area->vm_pgoff * PAGE_SIZE;
  return remap_pfn_range(area, area->vm_start, PHYS_PFN(__pa(area->vm_private_data)), area->vm_end - area->vm_start,
                         area->vm_page_prot);
}

static int open_client(struct drm_device* device, struct drm_file* file) {
  struct client* client = kzalloc(sizeof(*client), GFP_KERNEL);
  const int error = client ? join_ring(client, &graphics) : -ENOMEM;
  if (error) {
    kfree(client);
    return error;
  }
  client->id = atomic64_inc_return(&clients_so_far);
  *ring_time_of(client->id) = 0;
  file->driver_priv = client;
  return 0;
}

// Drops the jobs that still wait, as the scheduler does when a client is killed.
static void close_client(struct drm_device* device, struct drm_file* file) {
  struct client* client = file->driver_priv;
  drm_sched_entity_fini(&client->entity);
  dma_fence_put(client->last_job);
  if (client->memory) free_pages_exact(client->memory, MOCK_MEMORY_BYTES);
  kfree(client);
}

static void show_fdinfo(struct seq_file* out, struct file* file) {
  const struct client* client = ((struct drm_file*)file->private_data)->driver_priv;
  seq_printf(out, "drm-driver:\tamdgpu\ndrm-pdev:\t0000:03:00.0\ndrm-client-id:\t%llu\n", client->id);
  seq_printf(out, "drm-memory-vram:\t64 KiB\ndrm-engine-%s:\t%llu ns\n", client->ring->engine,
             *ring_time_of(client->id));
}

static const struct drm_ioctl_desc ioctls[] = {
    DRM_IOCTL_DEF_DRV(MOCK_USE_VIDEO, use_video, DRM_RENDER_ALLOW),
    DRM_IOCTL_DEF_DRV(MOCK_SUBMIT, submit, DRM_RENDER_ALLOW),
    DRM_IOCTL_DEF_DRV(MOCK_DRIVER_JOB, submit_driver_job, DRM_RENDER_ALLOW),
    DRM_IOCTL_DEF_DRV(MOCK_WAIT, wait_for_jobs, DRM_RENDER_ALLOW),
};

static const struct file_operations file_ops = {
    .owner = THIS_MODULE,
    .open = drm_open,
    .release = drm_release,
    .unlocked_ioctl = drm_ioctl,
    .mmap = map_memory,
    .show_fdinfo = show_fdinfo,
#ifdef FOP_UNSIGNED_OFFSET
    .fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

static struct drm_driver driver = {
    .driver_features = DRIVER_RENDER,
    .open = open_client,
    .postclose = close_client,
    .ioctls = ioctls,
    .num_ioctls = ARRAY_SIZE(ioctls),
    .fops = &file_ops,
    .name = KBUILD_MODNAME,
    .desc = KBUILD_MODNAME,
};

#ifdef HAS_INIT_ARGS
static int start_scheduler(struct ring* ring) {
  static const struct drm_sched_backend_ops ops = {.run_job = run_job, .free_job = free_job};
  const struct drm_sched_init_args arguments = {
      .ops = &ops,
#ifdef HAS_RUN_QUEUES
      .num_rqs = DRM_SCHED_PRIORITY_COUNT,
#endif
      .credit_limit = 2,
      .timeout = MAX_SCHEDULE_TIMEOUT,
      .name = ring->name,
      .dev = &parent->dev,
  };
  return drm_sched_init(&ring->scheduler, &arguments);
}
#else
static struct dma_fence* no_dependency(struct drm_sched_job* job, struct drm_sched_entity* entity) { return NULL; }

static int start_scheduler(struct ring* ring) {
  static const struct drm_sched_backend_ops ops = {
      .dependency = no_dependency, .run_job = run_job, .free_job = free_job};
  return drm_sched_init(&ring->scheduler, &ops, 2, 0, MAX_SCHEDULE_TIMEOUT, ring->name);
}
#endif

static int start_ring(struct ring* ring) {
  ring->fence_context = dma_fence_context_alloc(1);
  return start_scheduler(ring);
}

// A guest in which this fails is thrown away, so nothing is undone.
static int __init start(void) {
  parent = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_NONE, NULL, 0);
  if (IS_ERR(parent)) return PTR_ERR(parent);
  drm = drm_dev_alloc(&driver, &parent->dev);
  if (IS_ERR(drm)) return PTR_ERR(drm);
  return start_ring(&graphics) ?: start_ring(&video) ?: drm_dev_register(drm, 0);
}

static void __exit stop(void) {
  drm_dev_unregister(drm);
  drm_sched_fini(&graphics.scheduler);
  drm_sched_fini(&video.scheduler);
  drm_dev_put(drm);
  platform_device_unregister(parent);
  rcu_barrier();
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("A render node for wavemeter's tests");
MODULE_LICENSE("Dual MIT/GPL");
