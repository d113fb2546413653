#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pm4/targets.h"

namespace wavemeter::pm4 {

// Names registers and their values, as far as it is known which chip a stream is for.
class ChipNames {
 public:
  // Without a target, it goes by the generations that could have sent the stream's packets.
  ChipNames(const Target* target, std::span<const uint32_t> stream);

  // "A|B" where those generations name it differently; the address where there is no name.
  std::string register_at(uint32_t address) const;

  // What writing the value does, such as "se 1, every sa, instance 0"; empty for most registers.
  std::string meaning(uint32_t address, uint32_t value) const;

 private:
  const Target* target_;
  std::vector<const Generation*> generations_;
};

}  // namespace wavemeter::pm4
