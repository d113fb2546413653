#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace wavemeter {

// Whether one source of data works, on the node or on one GPU. Exported as wavemeter_collector_up and its info series.
struct SourceStatus {
  std::string collector;  // devices, counters, ebpf, sensors, podresources, ...
  std::string gpu;        // empty for the whole node
  std::optional<uint32_t> partition;
  bool up = false;
  std::string reason;  // a stable snake_case word, the label's value; "ok" where nothing is amiss
  std::string detail;  // the cause, in a sentence
  std::string remedy;  // what to do about it; empty where nothing is needed
  bool operator==(const SourceStatus&) const = default;
};

inline SourceStatus working(std::string collector) {
  return {.collector = std::move(collector), .up = true, .reason = "ok"};
}

// Whether a source is down on purpose or for a moment, as in a pause.
bool is_resting(const SourceStatus& status);

}  // namespace wavemeter
