#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/time.h"
#include "collector/model/workload.h"
#include "exporter/cli/common/family.h"

namespace wavemeter::cli {

// Which GPUs a command should count, by PCI address.
class GpuNeed {
 public:
  // Without a family, all of them.
  GpuNeed(std::set<std::string> gpus, std::shared_ptr<const Family> family)
      : gpus_(std::move(gpus)), family_(std::move(family)) {}

  // The process has a queue or a job there.
  void note(const std::string& gpu, ProcessKey process, TimePoint now);
  // A family that is on a GPU by now has made its choice.
  void note_start() { has_chosen_ = !used_.empty(); }

  const std::set<std::string>& certain() const { return family_ ? used_ : gpus_; }
  // A job's first kernels are over before it can be seen. So until it has settled, it also has the GPUs on which
  // nobody else is, or the only one.
  std::set<std::string> wanted(TimePoint now) const;

 private:
  std::set<std::string> gpus_;
  std::shared_ptr<const Family> family_;
  std::set<std::string> used_;
  std::set<std::string> occupied_;
  std::set<ProcessKey> strangers_;
  std::optional<TimePoint> first_seen_;
  bool has_chosen_ = false;
};

}  // namespace wavemeter::cli
