#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section health_families() { return {.title = "Health"}; }

}  // namespace wavemeter::catalogue
