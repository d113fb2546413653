#include "collector/energy/usage.h"

#include <algorithm>

namespace wavemeter::energy {

void Tally::add(Tenant tenant, const Usage& usage, double part) {
  auto entry = std::ranges::lower_bound(entries, tenant, {}, &Entry::tenant);
  if (entry == entries.end() || entry->tenant != tenant) entry = entries.insert(entry, {tenant});
  entry->usage.add(usage, part);
  total.add(usage, part);
}

void Tally::rename(WorkloadId from, WorkloadId into) {
  while (true) {
    const auto found = std::ranges::find(entries, from, [](const Entry& entry) { return entry.tenant.workload; });
    if (found == entries.end() || from == into) return;
    const Entry moved = *found;
    const Usage unchanged = total;
    entries.erase(found);
    add({into, moved.tenant.device}, moved.usage, 1);
    total = unchanged;
  }
}

}  // namespace wavemeter::energy
