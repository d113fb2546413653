#pragma once

#include <map>
#include <string>
#include <string_view>

#include "collector/store/reader.h"

// Job records and their sums, for people. A name comes last in its line, so that no name can shift a figure.
namespace wavemeter::jobs {

std::string records_heading();
std::string table_line(const JobRecord& record);

std::string sums_heading(std::string_view grouping);
std::string table_line(std::string_view name, const store::RecordSum& sum);

// How well one Slurm job used its GPUs.
class JobSummary {
 public:
  void add(const JobRecord& record);
  std::string text(std::string_view job_id, std::string_view node) const;

 private:
  JobOwner owner_;
  std::map<std::string, JobRecord> by_device_;  // each the sum of that device's
};

}  // namespace wavemeter::jobs
