#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace wavemeter::activity {

// A directory entry whose name is a number: a pid, a queue or a descriptor.
struct NumberedEntry {
  int32_t number = 0;
  uint64_t inode = 0;  // tells an entry from an earlier one of the same number
};

// Replaces the content of `out`, in rising order. These directories are polled, so it reuses the vector.
// With a `prefix`, the names are those that have it before their number.
Result<> list_numbered(const std::string& path, std::vector<NumberedEntry>& out, std::string_view prefix = "");

// Null if the sorted `entries` lack it.
const NumberedEntry* find_numbered(const std::vector<NumberedEntry>& entries, int32_t number);

}  // namespace wavemeter::activity
