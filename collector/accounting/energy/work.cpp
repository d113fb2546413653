#include "collector/accounting/energy/work.h"

#include <algorithm>

namespace wavemeter::energy {

void WorkTable::add(AccountKey account, const Work& work, double part) {
  auto entry = std::ranges::lower_bound(entries, account, {}, &Entry::account);
  if (entry == entries.end() || entry->account != account) entry = entries.insert(entry, {account});
  entry->work.add(work, part);
  total.add(work, part);
}

void WorkTable::hand_to_overflow(WorkloadId workload) {
  const Work unchanged = total;
  while (true) {
    const auto entry = std::ranges::lower_bound(entries, AccountKey{workload, 0}, {}, &Entry::account);
    if (entry == entries.end() || entry->account.workload != workload) break;
    const Entry moved = *entry;
    entries.erase(entry);
    add({kOverflow, moved.account.device}, moved.work, 1);
  }
  total = unchanged;
}

}  // namespace wavemeter::energy
