#include <cstdint>
#include <cstdlib>

#include "base/process_stat.h"
#include "base/text.h"
#include "collector/sources/workloads/cgroup.h"
#include "collector/sources/workloads/container_logs.h"

namespace wavemeter::workloads {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const CgroupOwner& owner) {
  for (const std::string& text : {owner.pod_uid, owner.job_id, owner.service, owner.container_name})
    require(valid_utf8(text) == text);
  require(owner.container_id.empty() || is_container_id(owner.container_id));
  require((owner.kind == WorkloadKind::kPod) == !owner.pod_uid.empty());
  require((owner.kind == WorkloadKind::kSlurm) == !owner.job_id.empty());
  require((owner.kind == WorkloadKind::kService) == !owner.service.empty());
}

}  // namespace
}  // namespace wavemeter::workloads

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter::workloads;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check(parse_cgroup_path(text));
  check(parse_cgroup_file(text));
  wavemeter::parse_process_stat(text);
  if (const auto log = parse_log_link(text.substr(0, size / 2), text.substr(size / 2))) {
    require(wavemeter::valid_utf8(log->labels.pod) == log->labels.pod);
  }
  return 0;
}
