#include "exporter/control/access.h"

#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace wavemeter::control {
namespace {

std::vector<gid_t> further_groups_of_peer(int socket) {
  socklen_t size = 0;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);  // fails, and tells the size
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) groups.clear();
  return groups;
}

}  // namespace

Result<Group> find_group(const std::string& name) {
  if (const auto number = parse_integer<gid_t>(name)) return Group{name, *number};
  std::vector<char> members(size_t{1} << 20);
  group entry{};
  group* found = nullptr;
  ::getgrnam_r(name.c_str(), &entry, members.data(), members.size(), &found);
  if (found == nullptr) return fail("control.group: there is no group \"{}\"", printable(name));
  return Group{name, found->gr_gid};
}

Access access_of_peer(int socket, const std::optional<Group>& watchers) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return Access::kNone;
  if (peer.uid == 0 || peer.uid == ::geteuid()) return Access::kControl;
  const bool member =
      watchers && (peer.gid == watchers->id || std::ranges::count(further_groups_of_peer(socket), watchers->id) > 0);
  return member ? Access::kWatch : Access::kNone;
}

}  // namespace wavemeter::control
