#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// The forms in which people keep a PM4 stream.
namespace wavemeter::pm4 {

enum class DumpFormat : uint8_t { kAuto, kHex, kBinary, kRadvLog };

// A run of dwords that no packet reaches beyond.
struct Section {
  std::string title;  // where a log starts another buffer
  size_t depth = 0;   // of nested buffers
  size_t offset = 0;  // in dwords from the start of its buffer
  size_t line = 0;    // in a log; otherwise 0
  std::vector<uint32_t> dwords;
  std::vector<std::string> labels;  // in a log, for each dword: the register or field that it sets, or empty
  size_t stray_bytes = 0;           // after the last whole dword
};

using SectionHandler = std::function<void(const Section&)>;

// Hands over the sections in order. An error reads "LINE: cause".
Result<> read_dump(std::string_view bytes, DumpFormat format, const SectionHandler& handle);

}  // namespace wavemeter::pm4
