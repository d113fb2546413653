#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "config/yaml.h"

// How each kind of setting is read from YAML and written back.
namespace wavemeter::config {

Result<std::string> read_required_path(const yaml::Node& node);
Result<std::string> read_metric_prefix(const yaml::Node& node);
Result<std::vector<std::string>> read_addresses(const yaml::Node& node);
Result<pm4::DimensionSet> read_dimensions(const yaml::Node& node);
Result<std::optional<Duration>> read_window(const yaml::Node& node);
Result<std::optional<Duration>> read_idle_stop(const yaml::Node& node);
Result<Duration> read_retain(const yaml::Node& node);
Result<Duration> read_jobs_retain(const yaml::Node& node);
Result<std::optional<DutyCycle>> read_duty_cycle(const yaml::Node& node);
Result<std::optional<double>> read_idle_watts(const yaml::Node& node);

std::string write_list(const std::vector<std::string>& items);
std::string write_strings(const std::vector<std::string>& items);
std::string write_dimensions(pm4::DimensionSet dimensions);
std::string write_window(const std::optional<Duration>& window);
std::string write_idle_stop(const std::optional<Duration>& idle_stop);
std::string write_duty_cycle(const std::optional<DutyCycle>& cycle);
std::string write_idle_watts(const std::optional<double>& watts);

}  // namespace wavemeter::config
