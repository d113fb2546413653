#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section energy_families() { return {.title = "Energy"}; }

}  // namespace wavemeter::catalogue
