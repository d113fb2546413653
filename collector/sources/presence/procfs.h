#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/process_stat.h"

namespace wavemeter::activity {

struct OpenFile {
  int32_t fd = 0;
  std::string target;
};

// The processes that can be seen from here.
class Procfs {
 public:
  explicit Procfs(std::string root);

  const std::string& root() const { return root_; }
  // Whether its pids are those of the initial pid namespace, as KFD's are.
  bool shows_host_pids() const { return shows_host_pids_; }

  // Empty if there is no such process. Its start time is 0 where only its name can be read.
  std::optional<ProcessStat> status(int32_t pid) const;
  std::vector<OpenFile> open_devices(int32_t pid) const;
  bool has_open(int32_t pid, dev_t device) const;
  // Whether it is the sampler of a wavemeter that root or this user runs.
  bool runs_sampler(int32_t pid) const;

 private:
  bool find_host_pids() const;
  std::optional<uid_t> user_of(int32_t pid) const;

  std::string root_;
  bool shows_host_pids_;
};

// A start time as /proc/PID/stat gives it.
uint64_t to_start_ticks(uint64_t nanoseconds_since_boot);

}  // namespace wavemeter::activity
