#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "pm4/targets.h"

namespace wavemeter::pm4 {

// Names registers and their values, as far as it is known which chip a stream is for.
class ChipNames {
 public:
  // Without a target, the generation is the one that the stream's packets give away, if they do.
  ChipNames(const Target* target, std::span<const uint32_t> stream);

  // "GFX9's|GFX12's" where the generation is unknown and they differ; the address where there is no name.
  std::string register_at(uint32_t address) const;

  // What writing the value does, such as "se 1, every sa, instance 0"; empty for most registers.
  std::string meaning(uint32_t address, uint32_t value) const;

 private:
  const Target* target_;
  std::optional<Generation> generation_;
};

}  // namespace wavemeter::pm4
