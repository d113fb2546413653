#pragma once

#include <cstdlib>
#include <string>

namespace wavemeter::testing {

// A path in the directory of reference data that lies beside the checkout. A test skips where it is absent.
inline std::string shared_path(const std::string& name) {
  const char* root = std::getenv("WAVEMETER_SHARED");
  return (root != nullptr ? std::string(root) : "../shared") + "/" + name;
}

}  // namespace wavemeter::testing
