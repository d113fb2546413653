#pragma once

#include <set>
#include <string>
#include <vector>

#include "exporter/cli/recording/file.h"
#include "exporter/cli/report/profiler.h"

namespace wavemeter::recording {

// What a recording says of its kernels. Those of one name are one, in whichever process and on whichever GPU.
struct Profile {
  struct Line {
    std::string kernel;
    std::set<uint64_t> pids;
    KernelUse use;
  };
  struct Event {
    std::string name;
    size_t column = 0;
    double counted = 0;  // the part of the time with kernels
  };

  Catalogue catalogue;
  std::map<uint64_t, ReadIndex> gpus;  // those with kernels
  double seconds = 0;
  std::vector<Line> lines;  // the longest-running first
  KernelUse total;
  std::vector<Event> events;                   // those that were asked for and counted
  std::map<std::string, std::string> missing;  // the others, and why
  std::vector<std::string> notes;
};

Result<Profile> make_profile(const Reader& reader);

}  // namespace wavemeter::recording
