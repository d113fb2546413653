#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "config/yaml.h"

// counters.events and counters.custom, read from YAML and written back.
namespace wavemeter::config {

Result<std::vector<std::string>> read_events(const yaml::Node& node, const std::vector<CustomEvent>& custom);
Result<std::vector<CustomEvent>> read_custom_events(const yaml::Node& node);

std::string write_events(const std::vector<std::string>& events);
std::string write_custom_events(const std::vector<CustomEvent>& custom);

}  // namespace wavemeter::config
