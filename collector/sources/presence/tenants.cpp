#include "collector/sources/presence/tenants.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace wavemeter::activity {

TenantPtr Tenants::seen_by_probe(const ProcessRecord& process) {
  ProcessFacts facts{.key = {process.pid, to_start_ticks(process.start_ns)},
                     .verified = procfs_.shows_host_pids(),
                     .comm = std::string(process.comm, ::strnlen(process.comm, sizeof(process.comm))),
                     .cgroup_path = cgroup_path_of(process)};
  if (!facts.verified && process.local_pid != 0) {
    // On a node that is itself a container, as in kind, the probe has found the pid that means something here.
    const auto status = procfs_.status(process.local_pid);
    facts.verified = !status || status->start_ticks == facts.key.start_ticks;
    if (facts.verified) facts.key.pid = process.local_pid;
  }
  return identify(facts);
}

TenantPtr Tenants::named_by_kernel(int32_t pid, std::optional<dev_t> kfd_device) {
  // In another pid namespace the number may name a stranger, and a stranger does not hold /dev/kfd.
  const bool trusted = procfs_.shows_host_pids() || (kfd_device && procfs_.has_open(pid, *kfd_device));
  const TenantPtr tenant = trusted ? found_in_procfs(pid) : nullptr;
  return tenant ? tenant : identify({.key = {.pid = pid}});
}

TenantPtr Tenants::found_in_procfs(int32_t pid) {
  const auto status = procfs_.status(pid);
  if (!status) return nullptr;
  return identify({.key = {pid, status->start_ticks}, .verified = true, .comm = status->comm});
}

bool Tenants::has_gone(const Tenant& tenant) const {
  if (!tenant.verified) return false;
  const auto status = procfs_.status(tenant.key.pid);
  return !status || status->start_ticks != tenant.key.start_ticks;
}

TenantPtr Tenants::identify(const ProcessFacts& facts) {
  const std::scoped_lock lock(mutex_);
  TenantPtr& tenant = tenants_[facts.key];
  if (!tenant) {
    const uint64_t group = resolver_ != nullptr ? resolver_->identify(facts) : 0;
    tenant = std::make_shared<Tenant>(Tenant{.key = facts.key, .group = group, .verified = facts.verified});
  }
  return tenant;
}

void Tenants::release_unused() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tenants_, [&](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    if (resolver_ != nullptr) resolver_->release(entry.first);
    return true;
  });
}

Tenants::Counts Tenants::counts() const {
  const std::scoped_lock lock(mutex_);
  const auto unverified = std::ranges::count_if(tenants_, [](const auto& entry) { return !entry.second->verified; });
  return {.all = tenants_.size(), .unverified = static_cast<uint64_t>(unverified)};
}

void Tenants::disconnect() {
  const std::scoped_lock lock(mutex_);
  resolver_ = nullptr;
}

std::string cgroup_path_of(const ProcessRecord& process) {
  std::string path;
  for (const std::string_view name : split({process.cgroup, std::min<size_t>(process.cgroup_size, kCgroupBytes)}, 0)) {
    path.insert(0, name).insert(0, "/");
  }
  return path.empty() ? "/" : path;
}

}  // namespace wavemeter::activity
