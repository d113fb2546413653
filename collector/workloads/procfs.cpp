#include "collector/workloads/procfs.h"

#include "base/files.h"

namespace wavemeter::workloads {
namespace {

constexpr size_t kMostAncestors = 64;

std::optional<ProcessStat> read_stat(const std::string& procfs, int32_t pid) {
  const auto content = read_file(fmt::format("{}/{}/stat", procfs, pid));
  return content ? parse_process_stat(*content) : std::nullopt;
}

std::vector<int32_t> ancestors_from(const std::string& procfs, int32_t parent) {
  std::vector<int32_t> ancestors;
  while (parent > 0 && ancestors.size() < kMostAncestors) {
    ancestors.push_back(parent);
    const auto stat = read_stat(procfs, parent);
    parent = stat ? stat->parent : 0;
  }
  return ancestors;
}

}  // namespace

std::optional<ProcessStat> parse_process_stat(std::string_view content) {
  // Counted from the first field after the name.
  constexpr size_t kParentField = 1;
  constexpr size_t kStartField = 19;
  const size_t open = content.find('(');
  const size_t close = content.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = split(content.substr(close + 1), ' ');
  if (fields.size() <= kStartField) return std::nullopt;
  const auto parent = parse_integer<int32_t>(fields[kParentField]);
  const auto start = parse_integer<uint64_t>(fields[kStartField]);
  if (!parent || !start) return std::nullopt;
  return ProcessStat{std::string(content.substr(open + 1, close - open - 1)), *parent, *start};
}

ProcessOrigin trace_origin(const std::string& procfs, const ProcessFacts& process) {
  ProcessOrigin origin{.comm = process.comm};
  if (process.verified) {
    origin.owner = parse_cgroup_path(process.cgroup_path);
    // The start time is read second, so that it vouches for the cgroups.
    const auto cgroups = read_file(fmt::format("{}/{}/cgroup", procfs, process.key.pid));
    const auto stat = read_stat(procfs, process.key.pid);
    if (process.key.start_ticks == 0 || (stat && stat->start_ticks == process.key.start_ticks)) {
      // The kernel's path is that of version 2, which says little or nothing on a version 1 node.
      CgroupOwner now = parse_cgroup_file(cgroups.value_or(""));
      if (says_more(now, origin.owner)) origin.owner = std::move(now);
      if (stat && origin.comm.empty()) origin.comm = stat->comm;
      if (stat) origin.ancestors = ancestors_from(procfs, stat->parent);
    }
  }
  origin.comm = origin.comm.empty() ? "unknown" : valid_utf8(origin.comm);
  return origin;
}

}  // namespace wavemeter::workloads
