#pragma once

#include <map>
#include <string>
#include <vector>

#include "exporter/cli/recording/entries.h"
#include "exporter/cli/report/estimate.h"

namespace wavemeter::recording {

// Divides one process's joules on one GPU among the kernels that it ran since the last division.
class EnergySplit {
 public:
  // `measure` is an event, or "busy" for seconds.
  void add(uint64_t kernel, const std::string& measure, double amount);
  // Seconds of the process, and of all on the GPU. The split between them is an estimate too.
  void add_company(double own, double all);
  // By kernel. Power is taken to be some sum of those measures, so a kernel's share lies among its shares of them.
  std::map<uint64_t, Estimate> divide(const Energy& energy);

 private:
  std::map<std::string, std::map<uint64_t, double>> amounts_;
  double own_seconds_ = 0;
  double all_seconds_ = 0;
  bool is_spent_ = false;  // joules come late, so the amounts serve until there are others
};

}  // namespace wavemeter::recording
