#pragma once

#include "base/result.h"
#include "config/yaml.h"

namespace wavemeter::config {

// Refuses sections and keys that no option has, and respells keys that were written with a flag's dashes.
Result<> check_layout(yaml::Node& root);

}  // namespace wavemeter::config
