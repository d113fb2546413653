#include "pm4/aql.h"

#include "pm4/opcodes.h"

namespace wavemeter::pm4 {

std::array<uint32_t, 16> aql_packet(const Generation& generation, uint64_t ib_address, uint32_t ib_dwords) {
  constexpr uint32_t kPm4Format = 1U << 16;
  constexpr uint32_t kValid = 1U << 23;
  constexpr uint32_t kDwordsRemaining = 10;
  const uint32_t cache_policy = generation.ib_cache_policy << 28;
  return {kPm4Format,
          packet_header(Opcode::kIndirectBuffer, 3),
          low_half(ib_address),
          high_half(ib_address),
          ib_dwords | kValid | cache_policy,
          kDwordsRemaining};
}

}  // namespace wavemeter::pm4
