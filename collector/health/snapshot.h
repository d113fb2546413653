#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/model/device.h"

namespace wavemeter::health {

enum class Reason : uint8_t;

// A physical GPU that is there, or was while the daemon ran.
struct GpuHealth {
  std::string gpu;
  std::vector<Device> devices;             // as it last had them
  std::map<Reason, std::string> findings;  // with what was seen, in a sentence
  bool sensors_answer = false;

  // Empty where nothing is known to be wrong, but the sensors that would tell are silent.
  std::optional<bool> healthy() const {
    return sensors_answer || !findings.empty() ? std::optional(findings.empty()) : std::nullopt;
  }
};

}  // namespace wavemeter::health
