#include "collector/sources/presence/kfd_sysfs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>

#include "base/files.h"

namespace wavemeter::activity {
namespace {

// The kernel's enum kfd_queue_type, which is not the ioctl's.
constexpr uint32_t kComputeQueue = 0;
constexpr std::string_view kContextPrefix = "context_";
constexpr int32_t kLastContext = 0xFFFE;

}  // namespace

std::optional<dev_t> KfdSysfs::device_number() const {
  const std::string text = read_value(root_ + "/dev").value_or("");
  const auto parts = split(text, ':');
  if (parts.size() != 2) return std::nullopt;
  const auto major_number = parse_integer<uint32_t>(parts[0]);
  const auto minor_number = parse_integer<uint32_t>(parts[1]);
  if (!major_number || !minor_number) return std::nullopt;
  return makedev(*major_number, *minor_number);
}

Result<> KfdSysfs::list_processes(std::vector<NumberedEntry>& out) const { return list_numbered(root_ + "/proc", out); }

std::string KfdSysfs::directory_of(int32_t pid, int32_t context) const {
  return context == 0 ? fmt::format("{}/proc/{}", root_, pid)
                      : fmt::format("{}/proc/{}/{}{}", root_, pid, kContextPrefix, context - 1);
}

std::vector<int32_t> KfdSysfs::contexts_of(int32_t pid) const {
  std::vector<NumberedEntry> further;
  std::ignore = list_numbered(directory_of(pid, 0), further, kContextPrefix);  // reading the primary one fails too
  std::vector<int32_t> contexts = {0};
  for (const NumberedEntry& entry : further) {
    if (entry.number >= 0 && entry.number <= kLastContext) contexts.push_back(entry.number + 1);
  }
  return contexts;
}

Result<> KfdSysfs::list_queues(int32_t pid, std::vector<NumberedEntry>& out) const {
  out.clear();
  std::vector<NumberedEntry> queues;
  for (const int32_t context : contexts_of(pid)) {
    Result<> listing = list_numbered(directory_of(pid, context) + "/queues", queues);
    // A further context may end at any time.
    if (!listing && (context == 0 || listing.error().code != ENOENT)) return listing;
    for (const NumberedEntry& queue : queues) out.push_back({context << kQueueNumberBits | queue.number, queue.inode});
  }
  return {};
}

std::optional<ListedQueue> KfdSysfs::queue(int32_t pid, int32_t queue_id) const {
  const std::string directory =
      fmt::format("{}/queues/{}", directory_of(pid, queue_id >> kQueueNumberBits), number_in_context(queue_id));
  struct stat status{};
  if (::stat(directory.c_str(), &status) != 0) return std::nullopt;
  const auto gpu_id = read_integer<uint32_t>(directory + "/gpuid");
  const auto type = read_integer<uint32_t>(directory + "/type");
  if (!gpu_id || !type) return std::nullopt;
  return ListedQueue{.inode = status.st_ino,
                     .gpu_id = *gpu_id,
                     .compute = *type == kComputeQueue,
                     .ring_bytes = read_integer<uint64_t>(directory + "/size").value_or(0)};
}

std::optional<uint64_t> KfdSysfs::sum_over_contexts(int32_t pid, std::string_view file) const {
  std::optional<uint64_t> sum;
  for (const int32_t context : contexts_of(pid)) {
    const auto value = read_integer<uint64_t>(fmt::format("{}/{}", directory_of(pid, context), file));
    if (value) sum = sum.value_or(0) + *value;
  }
  return sum;
}

std::optional<uint64_t> KfdSysfs::vram_bytes(int32_t pid, uint32_t gpu_id) const {
  return sum_over_contexts(pid, fmt::format("vram_{}", gpu_id));
}

std::optional<uint32_t> KfdSysfs::cu_occupancy(int32_t pid, uint32_t gpu_id) const {
  return sum_over_contexts(pid, fmt::format("stats_{}/cu_occupancy", gpu_id));
}

}  // namespace wavemeter::activity
