#pragma once

#include "emulator/node/node.h"

// What tells an observer who a tenant is: its name, its cgroup and the kubelet's log link.
namespace emu {

inline constexpr const char* kLogFolder = "container-logs";

void give_identity(Node& node, Tenant& tenant);

// Lets go of the lock meanwhile.
void enter_cgroup(Node& node, Lock& lock, Tenant& tenant);
// Returns false while its process is still in there.
bool leave_cgroup(Node& node, Tenant& tenant);

void add_log_link(Node& node, Tenant& tenant);
void remove_log_link(Node& node, Tenant& tenant);

}  // namespace emu
