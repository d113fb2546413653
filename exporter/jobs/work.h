#pragma once

#include "collector/model/account.h"
#include "exporter/figures/figures.h"

namespace wavemeter::jobs {

// Over the time for which the GPU was allocated, or else the record's whole length.
figures::Work work_of(const JobRecord& record);

}  // namespace wavemeter::jobs
