#include "exporter/catalogue/metric.h"

namespace wavemeter::catalogue {

Section device_families() { return {.title = "Devices"}; }

}  // namespace wavemeter::catalogue
