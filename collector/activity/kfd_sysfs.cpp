#include "collector/activity/kfd_sysfs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/files.h"

namespace wavemeter::activity {
namespace {

// The kernel's enum kfd_queue_type, which is not the ioctl's.
constexpr uint32_t kComputeQueue = 0;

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

Result<> KfdSysfs::list_queues(int32_t pid, std::vector<NumberedEntry>& out) const {
  return list_numbered(fmt::format("{}/proc/{}/queues", root_, pid), out);
}

std::optional<ListedQueue> KfdSysfs::queue(int32_t pid, int32_t queue_id) const {
  const std::string directory = fmt::format("{}/proc/{}/queues/{}", root_, pid, queue_id);
  struct stat status{};
  if (::stat(directory.c_str(), &status) != 0) return std::nullopt;
  const auto gpu_id = read_integer<uint32_t>(directory + "/gpuid");
  const auto type = read_integer<uint32_t>(directory + "/type");
  if (!gpu_id || !type) return std::nullopt;
  return ListedQueue{.inode = status.st_ino, .gpu_id = *gpu_id, .compute = *type == kComputeQueue};
}

std::optional<uint64_t> KfdSysfs::vram_bytes(int32_t pid, uint32_t gpu_id) const {
  return read_integer<uint64_t>(fmt::format("{}/proc/{}/vram_{}", root_, pid, gpu_id));
}

std::optional<uint32_t> KfdSysfs::cu_occupancy(int32_t pid, uint32_t gpu_id) const {
  return read_integer<uint32_t>(fmt::format("{}/proc/{}/stats_{}/cu_occupancy", root_, pid, gpu_id));
}

}  // namespace wavemeter::activity
