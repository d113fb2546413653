#include "collector/sources/workloads/origin.h"

#include "base/files.h"
#include "base/process_stat.h"

namespace wavemeter::workloads {

ProcessOrigin trace_origin(const std::string& procfs, const ProcessFacts& process) {
  ProcessOrigin origin{.comm = process.comm};
  if (process.verified) {
    origin.owner = parse_cgroup_path(process.cgroup_path);
    // The start time is read second, so that it vouches for the cgroups.
    const auto cgroups = read_file(fmt::format("{}/{}/cgroup", procfs, process.key.pid));
    const auto stat = read_process_stat(procfs, process.key.pid);
    if (process.key.start_ticks == 0 || (stat && stat->start_ticks == process.key.start_ticks)) {
      // The kernel's path is that of version 2, which says little or nothing on a version 1 node.
      CgroupOwner now = parse_cgroup_file(cgroups.value_or(""));
      if (says_more(now, origin.owner)) origin.owner = std::move(now);
      if (stat && origin.comm.empty()) origin.comm = stat->comm;
      if (stat) origin.ancestors = read_lineage(procfs, stat->parent);
    }
  }
  origin.comm = origin.comm.empty() ? "unknown" : valid_utf8(origin.comm);
  return origin;
}

}  // namespace wavemeter::workloads
