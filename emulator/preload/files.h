#pragma once

#include <sys/stat.h>

#include <climits>
#include <cstdint>
#include <cstdio>
#include <optional>

// The emulated node's devices and sysfs files.
namespace emu::preload {

// A path of the driver's becomes that of its stand-in; any other stays as it is.
class Redirected {
 public:
  explicit Redirected(const char* path);
  Redirected(const Redirected&) = delete;
  Redirected& operator=(const Redirected&) = delete;
  const char* path() const { return path_; }

 private:
  const char* path_;
  char buffer_[PATH_MAX];
};

// Asks the node whether a device may be opened. Returns 0, or an errno value.
int admit(const char* path);
// A stand-in need not be writable, though the device is opened for writing.
int flags_for(const char* path, int flags);
// Replaces a live file that was just opened with one that holds its present content. Passes -1 on.
int freshen(int fd, const char* path, int flags);
FILE* freshen(FILE* file, const char* path);

// Makes the status of a render node's stand-in that of a character device.
void disguise(struct stat& status);
bool is_kfd(int fd);
std::optional<uint32_t> render_minor_of(int fd);

}  // namespace emu::preload
