#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/settings.h"
#include "config/yaml.h"

namespace wavemeter::config {

// One setting, with all the ways to give it.
struct Option {
  enum class Form : uint8_t { kValue, kList, kSwitch };

  std::string_view key;    // in the file: section.name
  std::string_view flag;   // without dashes; empty where only the file can set it
  std::string_view label;  // for its value in --help, such as DIR
  Form form = Form::kValue;
  std::string_view help;
  std::function<Result<>(const yaml::Node&, Settings&)> read;
  std::function<std::string(const Settings&)> write;  // as one line of YAML

  std::string_view section() const { return key.substr(0, key.find('.')); }
  std::string_view name() const { return key.substr(key.find('.') + 1); }
};

inline constexpr std::string_view kConfigFileFlag = "config.file";

// Section by section. An option may depend on earlier ones.
std::span<const Option> options();

// WAVEMETER_PATH_SYSFS for path.sysfs.
std::string variable_of(std::string_view flag);

}  // namespace wavemeter::config
