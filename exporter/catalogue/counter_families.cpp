#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section counter_families() { return {.title = "Counters"}; }

}  // namespace wavemeter::catalogue
