#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "config/suggestions.h"
#include "config/yaml.h"
#include "pm4/targets.h"

namespace wavemeter::cli {

inline std::string target_choices() {
  std::vector<std::string> names;
  for (const pm4::Target& target : pm4::targets()) names.emplace_back(target.name);
  return config::list_words(names);
}

inline Result<const pm4::Target*> parse_target(const std::string& name) {
  if (const pm4::Target* target = pm4::find_target(name)) return target;
  return fail("--target: there is no table for {}; use {}", yaml::quote(name), target_choices());
}

}  // namespace wavemeter::cli
