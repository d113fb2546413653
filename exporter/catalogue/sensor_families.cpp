#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section sensor_families() { return {.title = "Sensors"}; }

}  // namespace wavemeter::catalogue
