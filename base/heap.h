#pragma once

#include <malloc.h>

namespace wavemeter {

// glibc gives threads up to eight heaps for each core, and each stays as large as it once was. The daemon has many
// threads that seldom allocate, so one heap serves them all. Call this before the first thread starts.
inline void share_one_heap() { ::mallopt(M_ARENA_MAX, 1); }

inline void return_free_heap() { ::malloc_trim(0); }

}  // namespace wavemeter
