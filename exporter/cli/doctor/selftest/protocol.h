#pragma once

#include <cstdint>
#include <string_view>

// wavemeter-selftest TARGET KFD_ID PCI_ADDRESS says kReady. Then it reads a number of waves from each line of its
// input, launches about that many, and says "ran WAVES NANOSECONDS READ_INDEX_NANOSECONDS". The last is -1 where the
// index did not move. It ends with its input, or after saying "error CAUSE". Other lines are ROCr's.
namespace wavemeter::selftest {

inline constexpr std::string_view kReady = "ready";
inline constexpr std::string_view kRan = "ran ";
inline constexpr std::string_view kError = "error ";

// A dispatch counts its work-items in 32 bits, and a wave has up to 64.
inline constexpr uint64_t kMostWaves = uint64_t{1} << 25;

}  // namespace wavemeter::selftest
