#include "collector/sources/probes/kernel_version.h"

#include <sys/utsname.h>

#include <cstdlib>

namespace wavemeter::activity {

bool kernel_is_at_least(unsigned major, unsigned minor) {
  utsname system{};
  ::uname(&system);
  char* rest = nullptr;
  const unsigned long own_major = std::strtoul(system.release, &rest, 10);
  const unsigned long own_minor = *rest == '.' ? std::strtoul(rest + 1, nullptr, 10) : 0;
  return own_major > major || (own_major == major && own_minor >= minor);
}

}  // namespace wavemeter::activity
