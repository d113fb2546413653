#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section kepler_families() { return {.title = "Kepler"}; }

}  // namespace wavemeter::catalogue
