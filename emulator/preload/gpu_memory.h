#pragma once

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>

// Memory as the GPU reaches it. Nothing here calls memcpy, which a thread sanitizer would watch without seeing the
// doorbells and signals that order the accesses.
namespace emu::preload {

template <typename T>
T load(uint64_t address) {
  return __atomic_load_n(reinterpret_cast<const T*>(address), __ATOMIC_ACQUIRE);
}

template <typename T>
void store(uint64_t address, T value) {
  __atomic_store_n(reinterpret_cast<T*>(address), value, __ATOMIC_RELEASE);
}

// For an address that may be wild.
inline bool try_to_read(uint64_t address, void* into, size_t size) {
  const iovec to{into, size};
  const iovec from{reinterpret_cast<void*>(address), size};
  return syscall(SYS_process_vm_readv, getpid(), &to, 1, &from, 1, 0) == static_cast<long>(size);
}

}  // namespace emu::preload
