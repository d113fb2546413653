#pragma once

#include <cstring>
#include <span>
#include <utility>

#include "collector/sampler/protocol/messages.h"
#include "pm4/program.h"

namespace wavemeter::sampler {

// Compares the select registers that a program's `verify` has copied into `buffer` with those that it set.
// GFXOFF may clear only the blocks that it powers down, so it takes an event that we never chose to prove a rival.
inline protocol::Selects judge_selects(std::span<const std::pair<uint32_t, uint32_t>> expected,
                                       std::span<const std::byte> buffer) {
  using enum protocol::Selects;
  protocol::Selects verdict = expected.empty() ? kUnread : kOurs;
  for (const auto& [offset, ours] : expected) {
    uint32_t found = 0;
    std::memcpy(&found, &buffer[offset], sizeof found);
    if ((found & pm4::kSelectIdMask) == ours) continue;
    if ((found & pm4::kSelectIdMask) != 0) return kForeign;
    verdict = kCleared;
  }
  return verdict;
}

}  // namespace wavemeter::sampler
