#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "emulator/wire/messages.h"

// AQL packets and the signals that they name.
namespace emu::preload {

enum PacketType { kVendor = 0, kInvalid = 1, kDispatch = 2, kBarrierAnd = 3, kBarrierOr = 5 };

class Packet {
 public:
  static constexpr uint64_t kBytes = 64;

  explicit Packet(uint64_t address);

  uint32_t type() const { return dwords_[0] & 0xFF; }
  uint64_t completion_signal() const { return quad(14); }
  uint32_t header() const { return dwords_[0] & 0xFFFF; }
  bool holds_commands() const;
  // ROCr's own dispatches have system-wide fences, and no barrier bit.
  bool has_rocrs_header() const { return header() == 0x1402; }
  // What is wrong with it, if anything.
  std::string_view defect() const;

  wire::Commands commands(uint32_t queue_id) const;
  wire::Kernel kernel() const;
  bool barrier_is_open() const;

 private:
  uint64_t quad(size_t dword) const { return uint64_t{dwords_[dword + 1]} << 32 | dwords_[dword]; }
  std::array<uint32_t, 3> group() const { return {dwords_[1] & 0xFFFF, dwords_[1] >> 16, dwords_[2] & 0xFFFF}; }
  std::array<uint32_t, 3> grid() const { return {dwords_[3], dwords_[4], dwords_[5]}; }
  std::array<uint64_t, 5> dependencies() const { return {quad(2), quad(4), quad(6), quad(8), quad(10)}; }
  uint32_t vendor_format() const { return dwords_[0] >> 16; }
  bool value_is_reached() const;
  std::string_view commands_defect() const;
  std::string_view value_barrier_defect() const;
  std::string_view dispatch_defect() const;

  std::array<uint32_t, 16> dwords_{};
};

// Takes one off a signal and wakes whoever waits for it. A handle of 0 is no signal.
void complete(uint64_t signal, wire::Span span);

}  // namespace emu::preload
