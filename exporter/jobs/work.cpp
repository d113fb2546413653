#include "exporter/jobs/work.h"

#include <algorithm>

namespace wavemeter::jobs {
namespace {

uint64_t amount_of(const NamedCounts& counts, std::string_view event) {
  const auto found = std::ranges::find(counts, event, &NamedCounts::value_type::first);
  return found != counts.end() ? found->second : 0;
}

}  // namespace

figures::Work work_of(const JobRecord& record) {
  const Duration length = record.allocated > Duration::zero() ? record.allocated : record.end - record.start;
  figures::Work work{.board = record.board,
                     .seconds = to_seconds(std::max(length, record.active)),
                     .active_seconds = to_seconds(record.active),
                     .waiting_seconds = to_seconds(record.waiting)};
  if (work.seconds <= 0) return work;
  for (const auto& [event, count] : record.events) {
    const double missed = to_seconds(Duration(amount_of(record.missed, event)));
    const double counted = missed > 0 ? 1 - (missed / work.active_seconds) : 1;
    const auto uncertain = static_cast<double>(amount_of(record.uncertain, event));
    if (counted > 0) work.add_rate(event, static_cast<double>(count), uncertain, counted * work.seconds);
  }
  return work;
}

}  // namespace wavemeter::jobs
