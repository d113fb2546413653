#pragma once

#include <malloc.h>

#include <cstdint>
#include <cstdlib>
#include <new>

// Replaces the global operator new and delete: include it in one file of a test program only.
namespace wavemeter::testing {

// Of the calling thread, since it started.
struct HeapUse {
  uint64_t allocations = 0;
  int64_t bytes = 0;  // allocated and not yet freed
};
inline thread_local HeapUse heap_use;

}  // namespace wavemeter::testing

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  void* memory = std::malloc(size);
  ++wavemeter::testing::heap_use.allocations;
  wavemeter::testing::heap_use.bytes += static_cast<int64_t>(malloc_usable_size(memory));
  return memory;
}

void* operator new(size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  wavemeter::testing::heap_use.bytes -= static_cast<int64_t>(malloc_usable_size(memory));
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }
