#include "emulator/preload/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "emulator/preload/link.h"

namespace emu::preload {
namespace {

constexpr std::string_view kKfd = "/dev/kfd";
constexpr std::string_view kDri = "/dev/dri";
constexpr std::string_view kRenderNode = "/dev/dri/renderD";
constexpr std::string_view kSys = "/sys";
constexpr std::string_view kProc = "/proc/";
constexpr std::string_view kDriverPaths[] = {"/sys/devices/virtual/kfd", "/sys/class/kfd",
                                             "/sys/dev/char/226:", "/sys/module/amdgpu"};
constexpr Nanos kBlockedReadRetry = 50 * kMillisecond;

std::string_view watched(const char* path) { return path == nullptr || state_dir().empty() ? "" : path; }

// These go straight to the kernel, past this library's own hooks.
struct stat status_of(int fd) {
  struct stat status{};
  syscall(SYS_fstat, fd, &status);
  return status;
}
struct stat status_of(const char* path) {
  struct stat status{};
  syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
  return status;
}

bool is_render_node(const struct stat& status) {
  return status.st_mode == (S_IFREG | wire::kRenderNodeMode) && status.st_size >= wire::kFirstRenderMinor &&
         !state_dir().empty();
}

// The code is ENOENT for an ordinary file.
wire::Message live_content(int fd, const char* path) {
  const std::string_view name = watched(path);
  if (name.empty() || name.starts_with(kProc)) return {.code = ENOENT};
  const struct stat status = status_of(fd);
  if (status.st_mode != (S_IFREG | wire::kLiveFileMode)) return {.code = ENOENT};
  while (true) {
    wire::Message reply = call_node(wire::message(wire::kReadFile, uint64_t{status.st_ino}));
    if (reply.code != EAGAIN) return reply;
    sleep_until(now() + kBlockedReadRetry);
  }
}

int file_holding(const std::string& content) {
  const int fd = memfd_create("sysfs", MFD_CLOEXEC);
  if (fd < 0 || pwrite(fd, content.data(), content.size(), 0) >= 0) return fd;
  close(fd);
  return -1;
}

// The driver lets its files be opened and refuses the read, and ROCr tells the two apart.
FILE* file_failing_with(int error) {
  const auto fail = [](void* cookie, char*, size_t) -> ssize_t {
    errno = static_cast<int>(reinterpret_cast<intptr_t>(cookie));
    return -1;
  };
  return fopencookie(reinterpret_cast<void*>(intptr_t{error}), "r", {.read = fail});
}

}  // namespace

Redirected::Redirected(const char* path) : path_(path) {
  const std::string_view name = watched(path);
  const auto below = [&](const char* folder, std::string_view rest) {
    snprintf(buffer_, sizeof buffer_, "%s/%s%.*s", state_dir().c_str(), folder, static_cast<int>(rest.size()),
             rest.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): the size is given
    return buffer_;
  };
  if (name == kKfd) {
    path_ = wire::kKfdStandIn;
  } else if (name.starts_with(kDri)) {
    path_ = below(wire::kDriFolder, name.substr(kDri.size()));
  } else if (std::ranges::any_of(kDriverPaths, [&](std::string_view start) { return name.starts_with(start); })) {
    path_ = below(wire::kSysfsFolder, name.substr(kSys.size()));
  } else if (name.starts_with(kProc) && name.ends_with("/cgroup")) {
    const std::string_view slash_and_pid = name.substr(kProc.size() - 1, name.rfind('/') - kProc.size() + 1);
    if (S_ISREG(status_of(below(wire::kCgroupFolder, slash_and_pid)).st_mode)) path_ = buffer_;
  }
}

int admit(const char* path) {
  const std::string_view name = watched(path);
  if (name == kKfd) return call_node({.code = wire::kOpenKfd}).code;
  if (!name.starts_with(kRenderNode)) return 0;
  const auto minor_number = static_cast<uint32_t>(strtoul(path + kRenderNode.size(), nullptr, 10));
  return call_node(wire::message(wire::kOpenRender, minor_number)).code;
}

int flags_for(const char* path, int flags) {
  return watched(path).starts_with(kRenderNode) ? flags & ~(O_ACCMODE | O_TRUNC) : flags;
}

int freshen(int fd, const char* path, int flags) {
  if (fd < 0 || (flags & (O_ACCMODE | O_PATH | O_DIRECTORY)) != O_RDONLY) return fd;
  const wire::Message reply = live_content(fd, path);
  if (reply.code == ENOENT) return fd;
  close(fd);
  errno = reply.code;
  return reply.code == 0 ? file_holding(reply.body) : -1;
}

FILE* freshen(FILE* file, const char* path) {
  if (file == nullptr) return nullptr;
  const wire::Message reply = live_content(fileno(file), path);
  if (reply.code == ENOENT) return file;
  fclose(file);
  return reply.code == 0 ? fdopen(file_holding(reply.body), "r") : file_failing_with(reply.code);
}

void disguise(struct stat& status) {
  if (!is_render_node(status)) return;
  status.st_mode = S_IFCHR | 0666;
  status.st_rdev = makedev(wire::kDrmMajor, status.st_size);
  status.st_size = 0;
}

bool is_kfd(int fd) {
  if (state_dir().empty()) return false;
  static const dev_t kStandIn = status_of(wire::kKfdStandIn).st_rdev;
  const struct stat status = status_of(fd);
  return S_ISCHR(status.st_mode) && status.st_rdev == kStandIn;
}

std::optional<uint32_t> render_minor_of(int fd) {
  const struct stat status = status_of(fd);
  if (!is_render_node(status)) return std::nullopt;
  return static_cast<uint32_t>(status.st_size);
}

}  // namespace emu::preload
