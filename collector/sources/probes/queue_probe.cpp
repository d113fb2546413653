#include "collector/sources/probes/queue_probe.h"

#include <sys/sysmacros.h>

#include "base/log.h"
#include "collector/sources/probes/locked_memory.h"
#include "queues.skel.h"

namespace wavemeter::activity {

Result<std::unique_ptr<QueueProbe>> QueueProbe::load(config::EbpfHook hook) {
  auto probe = load_hook(/*fexit=*/hook != config::EbpfHook::kTracepoint);
  if (probe || hook != config::EbpfHook::kAuto) return probe;
  log::debug("{}; trying the tracepoint", probe.error().message);
  return load_hook(/*fexit=*/false);
}

Result<std::unique_ptr<QueueProbe>> QueueProbe::load_hook(bool fexit) {
  route_libbpf_log();
  raise_locked_memory_limit();
  auto probe = std::make_unique<QueueProbe>();
  probe->fexit_ = fexit;
  probe->skeleton_ = {wm_queues__open(), wm_queues__destroy};
  wm_queues* skeleton = probe->skeleton_.get();
  if (skeleton == nullptr) return fail_errno("cannot open the queue probe", errno);
  skeleton->rodata->loader_pid_namespace = own_pid_namespace();
  skeleton->rodata->has_stand_ins = kernel_needs_stand_ins();
  const ProgramCopies on_ioctls(skeleton->obj, skeleton->progs.wm_ioctl_exit, /*used=*/fexit);
  const ProgramCopies on_system_calls(skeleton->obj, skeleton->progs.wm_sys_exit, /*used=*/!fexit);
  probe->programs_ = fexit ? on_ioctls : on_system_calls;
  if (const int error = wm_queues__load(skeleton)) {
    return fail_to_load(fmt::format("cannot load the {} queue probe", probe->hook()), -error);
  }
  return probe->events_.open(skeleton->maps.queue_events).and_then([&] { return probe->attach(); }).map([&] {
    return std::move(probe);
  });
}

Result<> QueueProbe::attach() {
  if (!links_.empty()) return {};
  const Result<> attached = programs_.attach(links_);
  if (attached) return {};
  links_.clear();
  return fail_errno(fmt::format("cannot attach the {} queue probe", hook()), attached.error().code);
}

Result<> QueueProbe::watch(std::optional<dev_t> kfd_device) {
  if (!kfd_device) {
    links_.clear();
    return {};
  }
  constexpr int kKernelMinorBits = 20;
  skeleton_->bss->kfd_device = (major(*kfd_device) << kKernelMinorBits) | minor(*kfd_device);
  return attach();
}

uint64_t QueueProbe::lost_events() const { return load_counter(skeleton_->bss->lost_events); }

bool QueueProbe::follow(QueueKey key, IndexPair addresses) {
  const int error = bpf_map__update_elem(skeleton_->maps.queues, &key, sizeof(key), &addresses, sizeof(addresses), 0);
  if (error != 0) ++insert_failures_;
  return error == 0;
}

void QueueProbe::forget(QueueKey key) { bpf_map__delete_elem(skeleton_->maps.queues, &key, sizeof(key), 0); }

MapUse QueueProbe::map_use() const {
  return {.map = "queues",
          .entries = count_entries(skeleton_->maps.queues),
          .capacity = kMaxQueues,
          .insert_failures = insert_failures_};
}

}  // namespace wavemeter::activity
