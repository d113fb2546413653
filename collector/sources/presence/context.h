#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/model/observers.h"
#include "collector/sources/presence/kfd_sysfs.h"
#include "collector/sources/presence/procfs.h"
#include "collector/sources/presence/stays.h"
#include "collector/sources/presence/tenants.h"
#include "config/settings.h"

namespace wavemeter::activity {

// Finds a device by the names that the kernel gives it. Thread-safe.
class DeviceIndex {
 public:
  void set(std::vector<Device> devices);
  std::vector<Device> all() const;

  std::optional<DeviceId> by_gpu_id(uint32_t gpu_id) const;
  std::optional<DeviceId> by_drm_minor(uint64_t minor) const;
  // Partitions share a PCI address; the minor, where it is one of theirs, tells them apart.
  std::optional<DeviceId> by_pci_address(std::string_view address, std::optional<uint32_t> minor) const;
  bool vram_is_gtt(DeviceId id) const;
  // Whether each kernel chooses between waves of 32 and of 64.
  bool has_wave32(DeviceId id) const;

 private:
  mutable std::mutex mutex_;
  std::vector<Device> devices_;
};

// What the sources of activity share.
struct Context {
  Context(const config::Paths& paths, ProcessResolver& resolver, int32_t other_sampler = 0,
          std::shared_ptr<QueueObserver> queue_observer = nullptr)
      : procfs(paths.procfs), kfd(paths.sysfs), observer(std::move(queue_observer)), tenants(procfs, resolver) {
    tenants.set_other_sampler(other_sampler);
  }

  const Procfs procfs;
  const KfdSysfs kfd;
  const std::shared_ptr<QueueObserver> observer;  // may be null
  DeviceIndex devices;
  Tenants tenants;
  Stays stays;
};

}  // namespace wavemeter::activity
