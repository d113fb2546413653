#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"

namespace wavemeter::control {

// One who watches may read the daemon's status, and nothing else.
enum class Access : uint8_t { kNone, kWatch, kControl };

struct Group {
  std::string name;
  gid_t id = 0;
};

// By its name or its number.
Result<Group> find_group(const std::string& name);

// Root and the daemon's own user control it. The members of `watchers` watch.
Access access_of_peer(int socket, const std::optional<Group>& watchers);

}  // namespace wavemeter::control
