#include "emulator/node/identity.h"

#include <fmt/core.h>

#include <algorithm>

namespace emu {
namespace {

// The kubelet cuts a link's name so that it fits a file system with its ".log".
constexpr size_t kLongestLinkStem = 251;

std::string random_hex(Node& node, size_t digits) {
  std::string hex;
  while (hex.size() < digits) hex += fmt::format("{:016x}", node.random());
  return hex.substr(0, digits);
}

std::string replaced(std::string text, std::string_view letters) {
  std::ranges::replace_if(text, [&](char c) { return c == '\0' || letters.find(c) != std::string_view::npos; }, '_');
  return text;
}

std::string cgroup_of(const Tenant& tenant) {
  const std::string name = replaced(tenant.spec.name, "/\n").substr(0, 200);
  switch (tenant.spec.kind) {
    case TenantKind::kPod:
      return fmt::format(
          "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{}.slice/cri-containerd-{}.scope",
          replaced(tenant.pod_uid, "-"), tenant.container_id);
    case TenantKind::kService:
      return fmt::format("system.slice/{}{}", name, name.ends_with(".service") ? "" : ".service");
    case TenantKind::kSlurm:
      return fmt::format("system.slice/slurmstepd.scope/job_{}/step_0/user/task_0", name);
    case TenantKind::kDocker:
      return fmt::format("system.slice/docker-{}.scope", tenant.container_id);
    default:
      return "user.slice/user-1000.slice/session-1.scope";
  }
}

std::filesystem::path log_link_of(const Node& node, const Tenant& tenant) {
  const std::string stem =
      fmt::format("{}_{}_{}-{}", tenant.pod_name(), tenant.pod_namespace(), tenant.spec.container, tenant.container_id);
  return node.files.root() / kLogFolder / (replaced(stem, "/").substr(0, kLongestLinkStem) + ".log");
}

std::string stand_in_of(const Tenant& tenant) { return fmt::format("{}/{}", wire::kCgroupFolder, tenant.pid); }

bool has_company(const Node& node, const Tenant& tenant) {
  return std::ranges::any_of(node.tenants, [&](const Tenant& other) {
    return !other.ended() && other.in_cgroup && other.cgroup == tenant.cgroup;
  });
}

}  // namespace

void give_identity(Node& node, Tenant& tenant) {
  TenantSpec& spec = tenant.spec;
  if (spec.kind == TenantKind::kUnnamed) return;
  (spec.kind == TenantKind::kPod ? tenant.pod_name() : spec.name)
      .copy(spec.plan.comm.data(), spec.plan.comm.size() - 1);
  for (const Tenant& other : node.tenants) {
    if (other.ended() || other.spec.kind != spec.kind || other.spec.name != spec.name) continue;
    tenant.pod_uid = other.pod_uid;
    if (other.spec.container == spec.container) tenant.container_id = other.container_id;
  }
  if (spec.kind == TenantKind::kPod && tenant.pod_uid.empty()) {
    tenant.pod_uid = random_hex(node, 32);
    for (const size_t dash : {8, 13, 18, 23}) tenant.pod_uid.insert(dash, "-");
  }
  if ((spec.kind == TenantKind::kPod || spec.kind == TenantKind::kDocker) && tenant.container_id.empty()) {
    tenant.container_id = random_hex(node, 64);
  }
  tenant.cgroup = fmt::format("{}/{}", node.cgroups.root(), cgroup_of(tenant));
}

void enter_cgroup(Node& node, Lock& lock, Tenant& tenant) {
  if (tenant.cgroup.empty()) return;
  tenant.in_cgroup = true;
  const int32_t pid = tenant.pid;
  lock.unlock();
  // To the kernel, pid 0 would mean the node itself.
  const bool moved = pid > 0 && node.cgroups.move_into(tenant.cgroup, pid);
  lock.lock();
  tenant.in_cgroup = true;  // again, in case it has ended meanwhile
  if (!moved) node.files.write(stand_in_of(tenant), fmt::format("0::{}\n", tenant.cgroup));
}

bool leave_cgroup(Node& node, Tenant& tenant) {
  if (!tenant.in_cgroup) return true;
  node.files.remove(stand_in_of(tenant));
  tenant.in_cgroup = !has_company(node, tenant) && !node.cgroups.remove(tenant.cgroup);
  return !tenant.in_cgroup;
}

void add_log_link(Node& node, Tenant& tenant) {
  tenant.log_link_due = kNever;
  if (tenant.spec.kind != TenantKind::kPod) return;
  const std::string pod = fmt::format("{}_{}_{}", tenant.pod_namespace(), tenant.pod_name(), tenant.pod_uid);
  const std::string log =
      fmt::format("/var/log/pods/{}/{}/0.log", replaced(pod, "/"), replaced(tenant.spec.container, "/"));
  std::error_code made_for_another_process;
  std::filesystem::create_symlink(log, log_link_of(node, tenant), made_for_another_process);
}

void remove_log_link(Node& node, Tenant& tenant) {
  tenant.log_link_due = kNever;
  if (tenant.spec.kind == TenantKind::kPod && !has_company(node, tenant))
    std::filesystem::remove(log_link_of(node, tenant));
}

}  // namespace emu
