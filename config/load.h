#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/settings.h"

namespace wavemeter::config {

// What the process was started with.
struct Sources {
  std::map<std::string, std::vector<std::string>> flags;  // by name without dashes, such as path.sysfs
  std::map<std::string, std::string> environment;         // such as WAVEMETER_PATH_SYSFS
};

// This process's WAVEMETER_* variables.
std::map<std::string, std::string> read_environment();

// Defaults, then the file that config.file names, then variables, then flags. Call it again to reload.
// A fault in the file reads "FILE:LINE:COLUMN: cause; likely fix".
Result<Settings> load(const Sources& sources);

// The same, with `text` as the file's bytes.
Result<Settings> load_text(std::string_view text, const std::string& file_name, const Sources& sources = {});

// A configuration file that loads to the same settings.
std::string to_yaml(const Settings& settings);

}  // namespace wavemeter::config
