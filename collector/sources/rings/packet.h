#pragma once

#include <array>
#include <cstdint>

#include "collector/sources/rings/tenant_memory.h"

namespace wavemeter::activity {

// One slot of an AQL ring, with the fields of a kernel dispatch.
struct Packet {
  enum Type : uint8_t { kVendor = 0, kInvalid = 1, kDispatch = 2, kBarrierAnd = 3, kBarrierOr = 5 };

  Type type;
  uint8_t flags;
  uint16_t setup;
  std::array<uint16_t, 3> group;
  uint16_t reserved;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 2> segment_bytes;
  uint64_t kernel;
  uint64_t arguments;
  std::array<uint64_t, 2> tail;

  // A retired packet has lost its type, but only a dispatch has workgroup sizes in their place.
  bool is_dispatch() const;
  bool has_one_item() const { return grid == std::array<uint32_t, 3>{1, 1, 1}; }
  // Of a dispatch.
  double waves(bool wave32) const;
  // Whether it is a barrier that a signal holds shut.
  bool is_held(TenantMemory& memory) const;
};
static_assert(sizeof(Packet) == 64);

// Whether HIP's polling kernel, given the arguments at that address, would still spin.
bool would_poll(TenantMemory& memory, uint64_t arguments);

}  // namespace wavemeter::activity
