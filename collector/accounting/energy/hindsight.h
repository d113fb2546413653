#pragma once

#include <map>
#include <vector>

#include "collector/accounting/energy/power_model.h"

namespace wavemeter::energy {

// A step may have to be split before the model can tell its accounts apart, and what was published cannot be taken
// back. So recent steps are split again as the model learns, and the differences are settled in later steps.
class Hindsight {
 public:
  // `joules` has the model's split of the step, one value for each entry. Their sum stays the same.
  void adjust(const PowerModel& model, const WorkTable& step, std::vector<double>& joules);

  void forget(WorkloadId workload);
  void forget_steps() { steps_.clear(); }

 private:
  struct Part {
    WorkTable::Entry entry;
    double joules = 0;  // by the latest split
  };
  using Step = std::vector<Part>;

  void split_again(const PowerModel& model, Step& step);
  void settle(const WorkTable& step, std::vector<double>& joules);

  std::vector<Step> steps_;            // oldest first
  std::map<AccountKey, double> owed_;  // negative where an account was given too much
};

}  // namespace wavemeter::energy
