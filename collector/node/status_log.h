#pragma once

#include <span>
#include <vector>

#include "collector/model/status.h"

namespace wavemeter::node {

// Logs a source's state when its reason changes, so that a lasting fault takes one line.
class StatusLog {
 public:
  void update(std::vector<SourceStatus> statuses);

 private:
  std::vector<SourceStatus> last_;
};

}  // namespace wavemeter::node
