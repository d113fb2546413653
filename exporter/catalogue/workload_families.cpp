#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section workload_families() { return {.title = "Workloads"}; }

}  // namespace wavemeter::catalogue
