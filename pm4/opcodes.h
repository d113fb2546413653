#pragma once

#include <cstdint>

// The header of a type-3 packet: 31:30 type, 29:16 dwords after the header less one, 15:8 opcode, 0 predicate.
namespace wavemeter::pm4 {

enum class Opcode : uint8_t {
  kNop = 0x10,
  kDispatchDirect = 0x15,
  kSetPredication = 0x20,
  kCondExec = 0x22,
  kPredExec = 0x23,
  kDrawIndexAuto = 0x2D,
  kWriteData = 0x37,
  kWaitRegMem = 0x3C,
  kIndirectBuffer = 0x3F,
  kCopyData = 0x40,
  kEventWrite = 0x46,
  kReleaseMem = 0x49,
  kDmaData = 0x50,
  kAcquireMem = 0x58,
  kSetContextReg = 0x69,
  kSetShReg = 0x76,
  kSetUconfigReg = 0x79,
  kSetUconfigRegIndex = 0x7A,
  kSetShRegIndex = 0x9B,
  kDispatchDirectInterleaved = 0xA7,
  kSetContextRegPairs = 0xB8,
  kSetContextRegPairsPacked = 0xB9,
  kSetShRegPairs = 0xBA,
  kSetShRegPairsPacked = 0xBB,
  kSetShRegPairsPackedN = 0xBD,
  kSetUconfigRegPairs = 0xBE,
};

constexpr uint32_t packet_header(Opcode opcode, uint32_t body_dwords) {
  return 3U << 30 | (body_dwords - 1) << 16 | uint32_t{static_cast<uint8_t>(opcode)} << 8;
}

constexpr Opcode opcode_of(uint32_t header) { return static_cast<Opcode>(header >> 8 & 0xFF); }

constexpr uint32_t low_half(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t high_half(uint64_t value) { return static_cast<uint32_t>(value >> 32); }
constexpr uint64_t join_halves(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

}  // namespace wavemeter::pm4
