#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "collector/model/names.h"
#include "collector/model/status.h"

namespace wavemeter::workloads {

// The folder in which Slurm's prolog keeps a file for each job; see packaging/slurm-hook. A job can change its own
// environment, but not a file that only root may write.
class SlurmJobs {
 public:
  struct Listing {
    Allocations allocations{Scheduler::kSlurm};
    std::optional<SourceStatus> status;  // empty where there is no folder
  };

  explicit SlurmJobs(std::string directory) : directory_(std::move(directory)) {}

  // Whether list() may give something else than it did.
  bool has_changed();
  Listing list(const std::vector<Device>& devices) const;

 private:
  std::string directory_;
  std::optional<std::time_t> settled_at_;  // the folder's time of change, once that second is over
  TimePoint next_look_;
};

// Empty where the prolog has not told of the job.
JobOwner owner_of_job(const std::string& directory, const std::string& job_id);

}  // namespace wavemeter::workloads
