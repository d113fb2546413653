// SPDX-License-Identifier: MIT OR GPL-2.0-only
// While this is loaded, the scheduler's tracepoints have the names that they got in Linux 6.17.

#include <linux/module.h>
#include <linux/tracepoint.h>

static struct {
  const char *from, *to, *original;
  struct tracepoint* tracepoint;
} renames[] = {
    {"drm_sched_job", "drm_sched_job_queue"},
    {"drm_run_job", "drm_sched_job_run"},
    {"drm_sched_process_job", "drm_sched_job_done"},
};

static int rename_tracepoints(struct notifier_block* block, unsigned long event, void* data) {
  const struct module* module = ((struct tp_module*)data)->mod;
  for (unsigned int i = 0; event == MODULE_STATE_COMING && i < module->num_tracepoints; ++i) {
    struct tracepoint* tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);
    for (size_t j = 0; j < ARRAY_SIZE(renames); ++j) {
      if (strcmp(tracepoint->name, renames[j].from) != 0) continue;
      renames[j].tracepoint = tracepoint;
      renames[j].original = xchg(&tracepoint->name, renames[j].to);
    }
  }
  return NOTIFY_OK;
}

static int __init start(void) {
  // A new notifier is told of the modules that are already there.
  static struct notifier_block notifier = {.notifier_call = rename_tracepoints};
  return register_tracepoint_module_notifier(&notifier) ?: unregister_tracepoint_module_notifier(&notifier);
}

static void __exit stop(void) {
  for (size_t i = 0; i < ARRAY_SIZE(renames); ++i) {
    if (renames[i].tracepoint) renames[i].tracepoint->name = renames[i].original;
  }
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Renames the DRM scheduler's tracepoints for wavemeter's tests");
MODULE_LICENSE("Dual MIT/GPL");
