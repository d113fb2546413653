// The input is a tenant's memory: a ring, and whatever its packets point to. Its first words are indices.
#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "collector/sources/rings/ring_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter::activity;
  constexpr size_t kBytes = 8192;
  // Low, so that small numbers are addresses in it.
  constexpr uintptr_t kAddress = 0x10000;
  static void* const kMemory =
      ::mmap(reinterpret_cast<void*>(kAddress), kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static RingCommons commons;
  std::memset(kMemory, 0, kBytes);
  if (size > 0) std::memcpy(kMemory, data, std::min(size, kBytes));
  const auto address = reinterpret_cast<uintptr_t>(kMemory);

  RingOwner owner{{"/proc", {.pid = ::getpid()}}};
  commons.budget = owner.budget;
  RingReader reader(address + 256, 16 * sizeof(Packet), true);
  for (const auto& [write_index, read_index] : std::span(static_cast<const std::array<uint64_t, 2>*>(kMemory) + 8, 4)) {
    const RingReader::Reading reading = reader.read(owner, commons, write_index, read_index, size % 2 == 0, {});
    if (!std::isfinite(reading.frontier.reach) || reading.frontier.reach < 0) std::abort();
  }
  kernel_name(owner.memory, address + 4096);
  return 0;
}
