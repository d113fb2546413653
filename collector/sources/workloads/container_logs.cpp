#include "collector/sources/workloads/container_logs.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/files.h"
#include "collector/model/labels.h"
#include "collector/sources/workloads/cgroup.h"

namespace wavemeter::workloads {
namespace {

constexpr std::string_view kSuffix = ".log";
constexpr size_t kLongestStem = 255 - kSuffix.size();

std::string_view stem_of(std::string_view name) {
  return name.ends_with(kSuffix) ? name.substr(0, name.size() - kSuffix.size()) : std::string_view();
}

std::string_view whole_id_in(std::string_view stem) {
  const std::string_view last = stem.substr(stem.rfind('-') + 1);
  return is_container_id(last) ? last : std::string_view();
}

// "a_b_c", where only b may hold more underscores.
std::optional<std::array<std::string_view, 3>> three_parts(std::string_view text) {
  const size_t first = text.find('_');
  const size_t last = text.rfind('_');
  if (first == last || first == 0 || last == first + 1 || last + 1 == text.size()) return std::nullopt;
  return std::array{text.substr(0, first), text.substr(first + 1, last - first - 1), text.substr(last + 1)};
}

std::string link_prefix(std::string_view pod, std::string_view pod_namespace, std::string_view container) {
  return fmt::format("{}_{}_{}-", pod, pod_namespace, container);
}

WorkloadLabels pod_labels(std::string_view pod_namespace, std::string_view pod, std::string_view uid,
                          std::string_view container) {
  return {WorkloadKind::kPod, valid_utf8(pod_namespace), valid_utf8(pod), valid_utf8(uid), valid_utf8(container)};
}

std::pair<time_t, long> written_at(const std::string& path) {
  struct stat status{};
  ::lstat(path.c_str(), &status);
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

std::optional<ContainerLog> parse_log_link(std::string_view name, std::string_view target) {
  const std::string_view stem = stem_of(name);
  const std::string_view id = whole_id_in(stem);
  const auto path = split(target, '/');
  if (const auto folder = path.size() >= 3 ? three_parts(path[path.size() - 3]) : std::nullopt) {
    const auto [pod_namespace, pod, uid] = *folder;
    const std::string_view container = path[path.size() - 2];
    const size_t id_at = std::min(link_prefix(pod, pod_namespace, container).size(), stem.size());
    if (id.empty() && stem.size() < kLongestStem) return std::nullopt;
    return ContainerLog{pod_labels(pod_namespace, pod, uid, container),
                        std::string(id.empty() ? stem.substr(id_at) : id)};
  }
  // The target has another form, so the name must do, without the UID.
  if (id.empty() || id.size() == stem.size()) return std::nullopt;
  const auto parts = three_parts(stem.substr(0, stem.size() - id.size() - 1));
  if (!parts) return std::nullopt;
  return ContainerLog{pod_labels((*parts)[1], (*parts)[0], "", (*parts)[2]), std::string(id)};
}

ContainerLogs::ContainerLogs(std::string directory) : directory_(std::move(directory)) {
  auto names = list_directory(directory_);
  if (!names) {
    error_ = names.error();
    return;
  }
  names_ = std::move(*names);
  for (size_t index = 0; index < names_.size(); ++index)
    name_of_id_.emplace(whole_id_in(stem_of(names_[index])), index);
}

std::optional<ContainerLog> ContainerLogs::read(const std::string& name) const {
  return parse_log_link(name, read_link(directory_ + "/" + name).value_or(""));
}

const std::multimap<std::string, ContainerLog>& ContainerLogs::by_uid() {
  if (!by_uid_) {
    by_uid_.emplace();
    for (const std::string& name : names_) {
      if (auto log = read(name)) by_uid_->emplace(log->labels.pod_uid, *log);
    }
  }
  return *by_uid_;
}

std::optional<ContainerLog> ContainerLogs::by_container(const std::string& id, const std::string& pod_uid) {
  if (id.empty()) return std::nullopt;
  if (const auto whole = name_of_id_.find(id); whole != name_of_id_.end()) return read(names_[whole->second]);
  if (pod_uid.empty()) return std::nullopt;

  // Of the pod's links whose names were cut, the one that agrees longest with the id, unless two agree as long.
  std::optional<ContainerLog> best;
  bool tie = false;
  for (auto [link, end] = by_uid().equal_range(pod_uid); link != end; ++link) {
    const ContainerLog& log = link->second;
    if (!id.starts_with(log.container_id) || (best && best->container_id.size() > log.container_id.size())) continue;
    tie = best && best->container_id.size() == log.container_id.size() && best->labels != log.labels;
    best = log;
  }
  return tie ? std::nullopt : best;
}

std::optional<ContainerLog> ContainerLogs::by_pod(const std::string& pod_uid) {
  const auto found = by_uid().find(pod_uid);
  if (pod_uid.empty() || found == by_uid().end()) return std::nullopt;
  return found->second;
}

std::optional<ContainerLog> ContainerLogs::by_names(const WorkloadLabels& names) {
  const std::string prefix = link_prefix(names.pod, names.pod_namespace, names.container).substr(0, kLongestStem);
  std::optional<ContainerLog> newest;
  std::pair<time_t, long> newest_time;
  for (auto name = std::ranges::lower_bound(names_, prefix); name != names_.end() && name->starts_with(prefix);
       ++name) {
    auto log = read(*name);
    if (!log || !same_names(log->labels, names)) continue;
    const auto time = written_at(directory_ + "/" + *name);
    if (!newest || time > newest_time) std::tie(newest, newest_time) = std::pair(std::move(log), time);
  }
  return newest;
}

}  // namespace wavemeter::workloads
