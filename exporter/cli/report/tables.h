#pragma once

#include <string>

#include "exporter/cli/report/profile.h"

namespace wavemeter::recording {

std::string as_tables(const Profile& profile, const std::string& path);
std::string side_by_side(const Profile& first, const std::string& first_path, const Profile& second,
                         const std::string& second_path);

}  // namespace wavemeter::recording
