#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/result.h"
#include "pm4/events.h"
#include "pm4/location.h"
#include "pm4/targets.h"
#include "pm4/topology.h"

namespace wavemeter::pm4 {

// Where READ leaves one event's counters. Each takes 8 bytes, of which a 32-bit counter writes the low half.
struct ResultRange {
  Event event;
  uint32_t bits = 64;
  std::vector<Location> cells;
  std::vector<uint32_t> offsets;  // for each cell, in bytes from the start of the result buffer
};

// The command streams that count one pass of events.
struct Program {
  std::vector<uint32_t> start;
  std::vector<uint32_t> read;
  std::vector<uint32_t> stop;
  std::vector<ResultRange> results;  // in the order the events were asked for
  uint32_t result_bytes = 0;

  // Copies some of the select registers that `start` wrote to cells after the results. A cell whose bits under
  // kSelectIdMask differ from the expected ones shows that another profiler has taken the counters. It flushes no
  // cache, so run it before `read`. Empty where no event's block is sure to read back.
  std::vector<uint32_t> verify;
  std::vector<std::pair<uint32_t, uint32_t>> expected_selects;  // byte offset, value
  uint32_t buffer_bytes = 0;                                    // the results and those cells
};

// The event id's place in every select register. Hardware may read the other bits back as zero.
inline constexpr uint32_t kSelectIdMask = 0x1FF;

// Fails, naming the block, where the events do not fit one pass. Slots are handed out in the order of `events`.
Result<Program> build_program(const Target& target, const Topology& topology, std::span<const Event> events,
                              uint64_t result_address);

// Splits events into as few passes as the slots allow. grbm_count, if asked for, is in every pass, and so are the
// events of a block that has room for all of its own.
std::vector<std::vector<Event>> plan_passes(const Target& target, std::span<const Event> events);

}  // namespace wavemeter::pm4
