#include "collector/sources/presence/procfs.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ratio>

#include "base/files.h"
#include "collector/sources/presence/numbered_entries.h"

namespace wavemeter::activity {
namespace {

constexpr std::string_view kInitialPidNamespace = "pid:[4026531836]";  // PROC_PID_INIT_INO
constexpr int32_t kKthreadd = 2;
constexpr std::string_view kSamplerComm = "wavemeter-sampl";  // the kernel keeps 15 bytes

}  // namespace

Procfs::Procfs(std::string root) : root_(std::move(root)), shows_host_pids_(find_host_pids()) {}

bool Procfs::find_host_pids() const {
  // Kernel threads live in the initial namespace alone. This also finds the host's procfs mounted in a container.
  if (const auto second = status(kKthreadd); second && second->kernel_thread) return true;
  if (const auto own = read_link(root_ + "/self/ns/pid")) return *own == kInitialPidNamespace;
  // A live procfs without this process is some other container's. A copy is taken at its word.
  struct statfs filesystem{};
  return ::statfs(root_.c_str(), &filesystem) == 0 && filesystem.f_type != PROC_SUPER_MAGIC;
}

std::optional<ProcessStat> Procfs::status(int32_t pid) const {
  if (auto stat = read_process_stat(root_, pid)) return stat;
  const std::string directory = fmt::format("{}/{}", root_, pid);
  if (!path_exists(directory)) return std::nullopt;
  return ProcessStat{.comm = read_value(directory + "/comm").value_or("")};
}

std::vector<OpenFile> Procfs::open_devices(int32_t pid) const {
  const std::string directory = fmt::format("{}/{}/fd", root_, pid);
  std::vector<NumberedEntry> descriptors;
  std::vector<OpenFile> files;
  if (!list_numbered(directory, descriptors)) return files;
  for (const NumberedEntry& descriptor : descriptors) {
    // Following the link instead could block on a tenant's network file system.
    auto target = read_link(fmt::format("{}/{}", directory, descriptor.number));
    if (target && target->starts_with("/dev/")) files.push_back({descriptor.number, std::move(*target)});
  }
  return files;
}

bool Procfs::has_open(int32_t pid, dev_t device) const {
  return std::ranges::any_of(open_devices(pid), [&](const OpenFile& file) {
    struct stat status{};
    return ::stat(fmt::format("{}/{}/fd/{}", root_, pid, file.fd).c_str(), &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == device;
  });
}

std::optional<uid_t> Procfs::user_of(int32_t pid) const {
  constexpr std::string_view kKey = "\nUid:\t";
  const std::string text = read_file(fmt::format("{}/{}/status", root_, pid)).value_or("");
  const size_t at = text.find(kKey);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view ids = std::string_view(text).substr(at + kKey.size());
  return parse_integer<uid_t>(ids.substr(0, ids.find('\t')));
}

// Any tenant can take the name, to escape its bill. So the parent must run this very program, unless it cannot be
// examined by an ordinary user, whose view is no bill.
bool Procfs::runs_sampler(int32_t pid) const {
  const auto process = status(pid);
  if (!process || process->comm != kSamplerComm) return false;
  struct stat theirs{};
  struct stat ours{};
  if (::stat(fmt::format("{}/{}/exe", root_, process->parent).c_str(), &theirs) != 0) {
    return errno == EACCES && ::geteuid() != 0;
  }
  const std::optional<uid_t> user = user_of(pid);
  return (user == 0U || user == ::geteuid()) && ::stat("/proc/self/exe", &ours) == 0 && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino;
}

uint64_t to_start_ticks(uint64_t nanoseconds_since_boot) {
  static const uint64_t kTick = std::nano::den / ::sysconf(_SC_CLK_TCK);
  return nanoseconds_since_boot / kTick;
}

}  // namespace wavemeter::activity
