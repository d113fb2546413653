#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "exporter/cli/common/report.h"

namespace wavemeter::cli {

// What is left out of the chip's shape comes from the target's example board.
struct EncodeRequest {
  std::string target;
  std::optional<uint32_t> xccs;
  std::optional<uint32_t> shader_engines;
  std::optional<uint32_t> arrays_per_engine;
  std::optional<uint32_t> compute_units;
  std::optional<uint32_t> l2_channels;
  std::vector<std::string> wgp_masks;  // hex
  std::string result_address = "0x0";
  std::vector<std::string> events;
  std::string phase;  // start, read or stop
};

// One packet on each line, as hex dwords.
Result<Report> encode(const EncodeRequest& request);

}  // namespace wavemeter::cli
