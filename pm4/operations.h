#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "pm4/generation.h"

// The five things that a counter stream asks of the command processor, each of them one packet.
namespace wavemeter::pm4 {

struct WriteRegister {
  uint32_t address = 0;  // in the SH or UCONFIG range
  uint32_t value = 0;
  bool operator==(const WriteRegister&) const = default;
};

// 32 bits, to memory.
struct CopyRegister {
  uint32_t address = 0;
  uint64_t destination = 0;
  bool operator==(const CopyRegister&) const = default;
};

// Waits for this queue's own compute work.
struct PartialFlush {
  bool operator==(const PartialFlush&) const = default;
};

// Writes the caches back, so that the CPU sees the results. Both numbers count 256-byte lines.
struct AcquireMemory {
  uint64_t first_line = 0;
  uint32_t lines = 0;
  bool operator==(const AcquireMemory&) const = default;
};

// The next `dwords` run only on the XCCs in the mask.
struct RunOnXccs {
  static constexpr uint32_t kMaxDwords = 0x3FFF;
  uint8_t mask = 0;
  uint32_t dwords = 0;
  bool operator==(const RunOnXccs&) const = default;
};

using Operation = std::variant<WriteRegister, CopyRegister, PartialFlush, AcquireMemory, RunOnXccs>;

std::vector<uint32_t> encode(const Generation& generation, std::span<const Operation> operations);

// The operation that encodes to exactly this packet, if there is one.
std::optional<Operation> decode_operation(const Generation& generation, std::span<const uint32_t> packet);

}  // namespace wavemeter::pm4
