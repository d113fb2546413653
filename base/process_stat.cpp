#include "base/process_stat.h"

#include "base/files.h"

namespace wavemeter {
namespace {

// Counted from the first field after the name.
constexpr size_t kStateField = 0;
constexpr size_t kParentField = 1;
constexpr size_t kFlagsField = 6;
constexpr size_t kStartField = 19;

constexpr uint32_t kKernelThreadFlag = 0x00200000;  // PF_KTHREAD

}  // namespace

std::optional<ProcessStat> parse_process_stat(std::string_view content) {
  // The name may hold spaces and brackets.
  const size_t open = content.find('(');
  const size_t close = content.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = split(content.substr(close + 1), ' ');
  if (fields.size() <= kStartField) return std::nullopt;
  const auto parent = parse_integer<int32_t>(fields[kParentField]);
  const auto start = parse_integer<uint64_t>(fields[kStartField]);
  if (!parent || !start) return std::nullopt;
  return ProcessStat{
      .comm = std::string(content.substr(open + 1, close - open - 1)),
      .parent = *parent,
      .start_ticks = *start,
      .kernel_thread = (parse_integer<uint32_t>(fields[kFlagsField]).value_or(0) & kKernelThreadFlag) != 0,
      .zombie = fields[kStateField] == "Z"};
}

std::optional<ProcessStat> read_process_stat(const std::string& procfs, int32_t pid) {
  const auto content = read_file(fmt::format("{}/{}/stat", procfs, pid));
  return content ? parse_process_stat(*content) : std::nullopt;
}

std::vector<int32_t> read_lineage(const std::string& procfs, int32_t pid) {
  constexpr size_t kMostGenerations = 64;
  std::vector<int32_t> lineage;
  while (pid > 0 && lineage.size() < kMostGenerations) {
    lineage.push_back(pid);
    const auto stat = read_process_stat(procfs, pid);
    pid = stat ? stat->parent : 0;
  }
  return lineage;
}

}  // namespace wavemeter
