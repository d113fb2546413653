#pragma once

#include <string>
#include <string_view>

#include "exporter/figures/calculator.h"

namespace wavemeter::figures {

inline constexpr std::string_view kComputeRoof = "compute_use";
inline constexpr std::string_view kMemoryRoof = "mem_traffic";

struct Verdict {
  std::string word;    // compute-bound, memory-bound, launch-bound or idle; empty where the counts do not tell
  std::string reason;  // for the word, or for its absence
};

Verdict judge(const Work& work, const Values& values);

// Why that formula has no value, such as "sq_waves is stuck".
std::string why_missing(std::string_view name, const Work& work);

}  // namespace wavemeter::figures
