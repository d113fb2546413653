#include "collector/sources/workloads/cgroup.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/text.h"

namespace wavemeter::workloads {
namespace {

using Components = std::span<const std::string_view>;

constexpr size_t kContainerIdLength = 64;
constexpr size_t kStaticUidLength = 32;
constexpr size_t kUidLength = 36;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  return text;
}

// The N of `prefix`N.
std::optional<std::string_view> number_after(std::string_view prefix, std::string_view component) {
  if (!component.starts_with(prefix)) return std::nullopt;
  component.remove_prefix(prefix.size());
  if (component.empty() || !std::ranges::all_of(component, is_digit)) return std::nullopt;
  return component;
}

// "pod<UID>" under the cgroupfs driver, "...-pod<UID with underscores>.slice" under systemd's.
std::optional<std::string> pod_uid_in(std::string_view component) {
  component = without_suffix(component, ".slice");
  const size_t mark = component.rfind("pod");
  if (mark == std::string_view::npos || (mark > 0 && component[mark - 1] != '-')) return std::nullopt;
  std::string uid(component.substr(mark + 3));
  std::ranges::replace(uid, '_', '-');
  const auto digits = static_cast<size_t>(std::ranges::count_if(uid, is_hex));
  const bool dashed = uid.size() == kUidLength && std::ranges::count(uid, '-') == 4;
  if (digits != kStaticUidLength || (uid.size() != kStaticUidLength && !dashed)) return std::nullopt;
  return uid;
}

std::string_view runtime_named(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kRuntimes = {{
      {"cri-containerd", "containerd"},
      {"nerdctl", "containerd"},
      {"crio", "crio"},
      {"docker", "docker"},
      {"libpod", "podman"},
      {"libpod-payload", "podman"},
      {"libpod_parent", "podman"},
  }};
  for (const auto& [name, runtime] : kRuntimes) {
    if (word == name) return runtime;
  }
  return {};
}

// "<ID>" or "<runtime>-<ID>", perhaps with ".scope". A bare id may have its runtime for a parent.
bool read_container(Components path, size_t index, CgroupOwner& owner) {
  const std::string_view name = without_suffix(path[index], ".scope");
  const size_t dash = name.rfind('-');
  const bool bare = dash == std::string_view::npos;
  const std::string_view id = bare ? name : name.substr(dash + 1);
  const std::string_view parent = index > 0 ? path[index - 1] : "";
  const std::string_view runtime = bare ? parent : name.substr(0, dash);
  // conmon watches a container from outside.
  if (!is_container_id(id) || runtime.ends_with("conmon")) return false;
  owner.container_id = id;
  owner.runtime = runtime_named(runtime);
  return true;
}

// The last pod, since a node may itself be a pod; and its first container, since a container may hold others.
std::optional<CgroupOwner> find_pod(Components path) {
  for (size_t index = path.size(); index-- > 0;) {
    auto uid = pod_uid_in(path[index]);
    if (!uid) continue;
    CgroupOwner owner{.kind = WorkloadKind::kPod, .pod_uid = std::move(*uid)};
    for (size_t below = index + 1; below < path.size(); ++below) {
      if (read_container(path, below, owner)) break;
    }
    return owner;
  }
  return std::nullopt;
}

std::optional<CgroupOwner> find_job(Components path) {
  for (size_t index = 0; index < path.size(); ++index) {
    // Below their own manager, users name cgroups as they please, and could charge someone else's job.
    if (path[index].starts_with("user@")) break;
    const std::string_view parent = index > 0 ? path[index - 1] : "";
    const bool in_stepd = parent.ends_with("slurmstepd.scope");
    const bool has_step = index + 1 < path.size() && path[index + 1].starts_with("step_");
    std::optional<std::string_view> id = number_after("job_", path[index]);
    if (id && !in_stepd && !has_step && !number_after("uid_", parent)) continue;
    // From Slurm 26.05 on, an opaque key stands in place of the number. New step daemons wait in "system".
    if (!id && in_stepd && path[index] != "system") id = path[index];
    if (id) return CgroupOwner{.kind = WorkloadKind::kSlurm, .job_id = valid_utf8(*id)};
  }
  return std::nullopt;
}

std::optional<CgroupOwner> find_container(Components path) {
  CgroupOwner owner{.kind = WorkloadKind::kContainer};
  for (size_t index = path.size(); index-- > 0;) {
    if (read_container(path, index, owner)) return owner;
  }
  return std::nullopt;
}

// "lxc.payload.NAME", or NAME below "lxc.payload" or "lxc". The outermost counts: a container names what is inside it.
std::optional<CgroupOwner> find_lxc(Components path) {
  constexpr std::string_view kPrefix = "lxc.payload.";
  for (size_t index = 0; index < path.size(); ++index) {
    std::string_view name = path[index].starts_with(kPrefix) ? path[index].substr(kPrefix.size()) : "";
    if ((path[index] == "lxc.payload" || path[index] == "lxc") && index + 1 < path.size()) name = path[index + 1];
    if (!name.empty()) return CgroupOwner{.kind = WorkloadKind::kContainer, .container_name = valid_utf8(name)};
  }
  return std::nullopt;
}

// The innermost unit counts. A scope holds what a person started, and user@N.service only manages a person's units.
std::optional<CgroupOwner> find_service(Components path) {
  for (size_t index = path.size(); index-- > 0;) {
    const std::string_view unit = path[index];
    if (unit.ends_with(".scope") || unit.starts_with("user@")) break;
    if (unit.ends_with(".service")) return CgroupOwner{.kind = WorkloadKind::kService, .service = valid_utf8(unit)};
  }
  return std::nullopt;
}

std::vector<std::string_view> components_of(std::string_view path) {
  std::vector<std::string_view> components;
  for (const std::string_view name : split(without_suffix(path, " (deleted)"), '/')) {
    // containerd writes "<slice>:<runtime>:<ID>" as one name when its cgroup driver is not the kubelet's.
    if (name.find(".slice:") == std::string_view::npos) {
      components.push_back(name);
    } else {
      std::ranges::copy(split(name, ':'), std::back_inserter(components));
    }
  }
  return components;
}

}  // namespace

bool is_container_id(std::string_view text) {
  return text.size() == kContainerIdLength && std::ranges::all_of(text, is_hex);
}

bool says_more(const CgroupOwner& owner, const CgroupOwner& other) {
  const auto rank = [](const CgroupOwner& ranked) {
    constexpr std::array kOrder = {WorkloadKind::kProcess, WorkloadKind::kService, WorkloadKind::kContainer,
                                   WorkloadKind::kPod, WorkloadKind::kSlurm};
    return std::pair(std::ranges::find(kOrder, ranked.kind) - kOrder.begin(), !ranked.container_id.empty());
  };
  return rank(owner) > rank(other);
}

CgroupOwner parse_cgroup_path(std::string_view path) {
  const std::vector<std::string_view> components = components_of(path);
  // A job comes first, since slurmd may run in a pod.
  for (const auto find : {find_job, find_pod, find_container, find_lxc, find_service}) {
    if (auto owner = find(components)) return std::move(*owner);
  }
  return {};
}

CgroupOwner parse_cgroup_file(std::string_view content) {
  CgroupOwner best;
  for (const std::string_view line : split(content, '\n')) {
    const size_t first = line.find(':');
    const size_t second = first == std::string_view::npos ? first : line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    CgroupOwner owner = parse_cgroup_path(line.substr(second + 1));
    // In version 1, only systemd's own hierarchy is sure to follow units to the end.
    const bool by_systemd = line.substr(first + 1, second - first - 1) == "name=systemd" || second == first + 1;
    if (owner.kind == WorkloadKind::kService && !by_systemd) continue;
    if (says_more(owner, best)) best = std::move(owner);
  }
  return best;
}

}  // namespace wavemeter::workloads
