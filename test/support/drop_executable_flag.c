// Stands in front of a ROCr, and makes its caller one that never asks for executable memory.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum { kExecutableFlag = 4 };

typedef int Allocate(uint64_t pool, size_t size, uint32_t flags, void** memory);

int hsa_amd_memory_pool_allocate(uint64_t pool, size_t size, uint32_t flags, void** memory) {
  Allocate* const real = (Allocate*)dlsym(RTLD_NEXT, "hsa_amd_memory_pool_allocate");
  return real(pool, size, flags & ~kExecutableFlag, memory);
}
