#pragma once

#include <span>
#include <string_view>

namespace wavemeter::selftest {

// spin.cl, built for a target such as gfx1201. Empty for a target that it was not built for.
std::span<const unsigned char> code_object_for(std::string_view target);

}  // namespace wavemeter::selftest
