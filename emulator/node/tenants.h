#pragma once

#include <functional>

#include "emulator/node/node.h"

// Tenants' lives, from a scenario's entry to their exit.
namespace emu {

// One tenant for each GPU of each entry. Throws, and adds none, if an entry does not fit the node.
std::vector<Tenant*> add_tenants(Node& node, const std::vector<TenantSpec>& specs, std::optional<Nanos> time_zero);

// Starts the processes that are due, with `spawn`, and does what else was waiting. Returns when to call it again.
Nanos tend_tenants(Node& node, const std::function<int32_t(const Tenant&)>& spawn);

// The tenant's process reports.
void tenant_started(Node& node, Lock& lock, Tenant& tenant, int32_t pid);
wire::Message plan_of(const Tenant& tenant);
void tenant_queued(Node& node, Tenant& tenant);
Nanos await_time_zero(Node& node, Lock& lock, Tenant& tenant);
void tenant_ended(Node& node, Tenant& tenant);

// Ends its process, if that is the node's child.
void dismiss(Node& node, Tenant& tenant);
std::string label_of(const Tenant& tenant);

}  // namespace emu
