#include "pm4/packets.h"

#include <algorithm>

#include "pm4/opcodes.h"

namespace wavemeter::pm4 {

size_t packet_length(uint32_t header) {
  constexpr uint32_t kCountMask = 0x3FFF;
  const uint32_t count = header >> 16 & kCountMask;
  const bool is_padding = opcode_of(header) == Opcode::kNop && count == kCountMask;
  return header >> 30 != 3 || is_padding ? 1 : count + 2;
}

Packet packet_at(std::span<const uint32_t> stream, size_t offset) {
  const size_t length = packet_length(stream[offset]);
  return {offset, stream.subspan(offset, std::min(length, stream.size() - offset)), length};
}

std::vector<Packet> split_packets(std::span<const uint32_t> stream) {
  std::vector<Packet> packets;
  for (size_t offset = 0; offset < stream.size(); offset += packets.back().length) {
    packets.push_back(packet_at(stream, offset));
  }
  return packets;
}

}  // namespace wavemeter::pm4
