#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section activity_families() { return {.title = "Activity"}; }

}  // namespace wavemeter::catalogue
