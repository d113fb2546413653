#include "exporter/jobs/work.h"

#include <algorithm>

namespace wavemeter::jobs {

figures::Work work_of(const JobRecord& record) {
  const Duration length = record.allocated > Duration::zero() ? record.allocated : record.end - record.start;
  figures::Work work{.board = record.board,
                     .seconds = to_seconds(std::max(length, record.active)),
                     .active_seconds = to_seconds(record.active),
                     .waiting_seconds = to_seconds(record.waiting)};
  if (work.seconds <= 0) return work;
  for (const auto& [event, count] : record.events) {
    const auto missed = std::ranges::find(record.missed, event, &NamedCounts::value_type::first);
    const double counted =
        missed == record.missed.end() ? 1 : 1 - (to_seconds(Duration(missed->second)) / work.active_seconds);
    if (counted > 0) work.rates[event] = static_cast<double>(count) / counted / work.seconds;
  }
  return work;
}

}  // namespace wavemeter::jobs
