#pragma once

#include <cstddef>
#include <vector>

namespace wavemeter::accounting {

// How the packets would divide each column of a window among some parties.
struct Weights {
  struct Entry {
    double part = 0;   // of the device's count
    double doubt = 0;  // the part of that count that it may have of its neighbours'
  };

  const Entry& of(size_t party, size_t column) const { return entries[party * known.size() + column]; }

  std::vector<char> known;     // by column; the others are left to time
  std::vector<Entry> entries;  // by party, then column
};

}  // namespace wavemeter::accounting
