// The C library's functions through which ROCr and libdrm reach the kernel.
#undef _FORTIFY_SOURCE  // it would define some of them inline

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "emulator/preload/command_processor.h"
#include "emulator/preload/files.h"
#include "emulator/preload/ioctls.h"
#include "emulator/preload/per_process.h"

// The function that this library hides: a sanitizer's, or the C library's.
#define NEXT(name)                                                                          \
  ([] {                                                                                     \
    static const auto kNext = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name)); \
    return kNext;                                                                           \
  }())

namespace {

using namespace emu::preload;

int result_of(int error) {
  if (error == 0) return 0;
  errno = error;
  return -1;
}

mode_t mode_among(va_list arguments, int flags) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

int open_at(int directory, const char* path, int flags, mode_t mode) {
  if (const int error = admit(path)) return result_of(error);
  const Redirected target(path);
  const int fd = directory == AT_FDCWD ? NEXT(open)(target.path(), flags_for(path, flags), mode)
                                       : NEXT(openat)(directory, target.path(), flags_for(path, flags), mode);
  return freshen(fd, path, flags);
}

int disguised(int result, struct stat* status) {
  if (result == 0) disguise(*status);
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the C library's
extern "C" {

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = mode_among(arguments, flags);
  va_end(arguments);
  return open_at(AT_FDCWD, path, flags, mode);
}

int openat(int directory, const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = mode_among(arguments, flags);
  va_end(arguments);
  return open_at(directory, path, flags, mode);
}

int __open_2(const char* path, int flags) { return open_at(AT_FDCWD, path, flags, 0); }

FILE* fopen(const char* path, const char* mode) { return freshen(NEXT(fopen)(Redirected(path).path(), mode), path); }

DIR* opendir(const char* path) { return NEXT(opendir)(Redirected(path).path()); }

int access(const char* path, int mode) noexcept { return NEXT(access)(Redirected(path).path(), mode); }

int stat(const char* path, struct stat* status) noexcept {
  return disguised(NEXT(stat)(Redirected(path).path(), status), status);
}

int fstat(int fd, struct stat* status) noexcept { return disguised(NEXT(fstat)(fd, status), status); }

// What libraries built against a C library older than 2.33 call instead.
int __xstat(int /*version*/, const char* path, struct stat* status) { return stat(path, status); }
int __fxstat(int /*version*/, int fd, struct stat* status) { return fstat(fd, status); }

int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  const auto command = static_cast<uint32_t>(request);
  if (_IOC_TYPE(command) == 'K' && is_kfd(fd)) return result_of(kfd_ioctl(fd, command, argument));
  if (const auto minor = _IOC_TYPE(command) == 'd' ? render_minor_of(fd) : std::nullopt) {
    return result_of(drm_ioctl(*minor, command, argument));
  }
  return NEXT(ioctl)(fd, request, argument);
}

// GPU memory is ordinary memory at the same address, which costs nothing until it is touched.
void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) noexcept {
  if (fd < 0 || (flags & MAP_SHARED) == 0 || !(is_kfd(fd) || render_minor_of(fd))) {
    return NEXT(mmap)(address, size, protection, flags, fd, offset);
  }
  const int anonymous = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* memory = NEXT(mmap)(address, size, protection, anonymous, -1, 0);
  if (memory == MAP_FAILED || (offset & emu::wire::kDoorbellKind) != emu::wire::kDoorbellKind) return memory;
  return PerProcess<CommandProcessor>::get().map_doorbells(offset, memory);
}

// On a 64-bit system these are the same functions.
[[gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::alias("openat")]] int openat64(int, const char*, int, ...);
int __open64_2(const char* path, int flags) { return __open_2(path, flags); }
FILE* fopen64(const char* path, const char* mode) { return fopen(path, mode); }
int stat64(const char* path, struct stat64* status) noexcept {
  return stat(path, reinterpret_cast<struct stat*>(status));
}
int fstat64(int fd, struct stat64* status) noexcept { return fstat(fd, reinterpret_cast<struct stat*>(status)); }
int __xstat64(int /*version*/, const char* path, struct stat* status) { return stat(path, status); }
int __fxstat64(int /*version*/, int fd, struct stat* status) { return fstat(fd, status); }
void* mmap64(void* address, size_t size, int protection, int flags, int fd, off_t offset) noexcept {
  return mmap(address, size, protection, flags, fd, offset);
}

// A GPU sees a doorbell at once, and whoever goes to sleep may just have rung one.
int nanosleep(const timespec* length, timespec* left) {
  if (const CommandProcessor* processor = PerProcess<CommandProcessor>::find()) processor->wake();
  return NEXT(nanosleep)(length, left);
}

// Tenants call this after they ring, so that nothing has to poll their doorbells.
void wavemeter_emu_doorbell() {
  PerProcess<CommandProcessor>::get().stop_polling();
  PerProcess<CommandProcessor>::get().wake();
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
