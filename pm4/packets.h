#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace wavemeter::pm4 {

// One packet of any PM4 stream.
struct Packet {
  size_t offset = 0;                 // in dwords from the start of the stream
  std::span<const uint32_t> dwords;  // from the header on, as many as the stream has
  size_t length = 1;                 // as many as the header calls for

  uint32_t header() const { return dwords.front(); }
  uint32_t type() const { return header() >> 30; }
  bool is_predicated() const { return type() == 3 && (header() & 1U) != 0; }
  bool is_cut_off() const { return dwords.size() < length; }
};

// A packet's length in dwords, the header included. Only types 2 and 3 exist on these chips, so any other dword is
// taken alone: its count field would swallow the packets after it.
size_t packet_length(uint32_t header);

// The packet that starts at `offset`, which must be inside the stream.
Packet packet_at(std::span<const uint32_t> stream, size_t offset);

// The packets point into `stream` and cover all of it.
std::vector<Packet> split_packets(std::span<const uint32_t> stream);

}  // namespace wavemeter::pm4
