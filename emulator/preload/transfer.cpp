#include "emulator/preload/transfer.h"

#include <algorithm>

#include "emulator/preload/gpu_memory.h"
#include "emulator/preload/per_process.h"
#include "emulator/preload/pinned_memory.h"

namespace emu::preload {
namespace {

// One system call moves less than 2 GiB.
constexpr uint64_t kLargestStep = uint64_t{1} << 30;

bool copy(uint64_t from, uint64_t to, uint64_t size) {
  for (uint64_t done = 0; done < size; done += kLargestStep) {
    if (!try_to_read(from + done, reinterpret_cast<void*>(to + done), std::min(size - done, kLargestStep)))
      return false;
  }
  return true;
}

bool fill(const std::string& pattern, uint64_t to, uint64_t size) {
  if (!copy(reinterpret_cast<uint64_t>(pattern.data()), to, std::min(pattern.size(), size))) return false;
  for (uint64_t done = pattern.size(); done < size; done *= 2) {
    if (!copy(to, to + done, std::min(done, size - done))) return false;
  }
  return true;
}

}  // namespace

bool carry_out(const Transfer& transfer) {
  PinnedMemory& pinned = PerProcess<PinnedMemory>::get();
  const uint64_t to = pinned.host_address(transfer.destination);
  return transfer.pattern.empty() ? copy(pinned.host_address(transfer.source), to, transfer.size)
                                  : fill(transfer.pattern, to, transfer.size);
}

}  // namespace emu::preload
