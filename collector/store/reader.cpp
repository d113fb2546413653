#include "collector/store/reader.h"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "collector/store/format.h"

namespace wavemeter::store {

Result<Reader> Reader::open(const std::string& directory) {
  const std::string path = database_path(directory);
  if (::access(path.c_str(), R_OK) != 0) {
    Error error = fail_errno(path, errno).value();
    error.message += error.code == ENOENT ? "; has wavemeter serve run with this --path.state?" : "; run this as root";
    return Failure(error);
  }
  Reader reader;
  reader.database_ = std::make_unique<Database>(path, Database::Access::kRead);
  // The moment is that of the first read. If a daemon came or went around it, another moment is taken.
  for (int attempt = 0; attempt < 3; ++attempt) {
    reader.daemon_runs_ = is_claimed(directory, Claim::kOpenAccounts);
    reader.database_->run(attempt == 0 ? "BEGIN" : "COMMIT; BEGIN");
    reader.has_tables_ = has_tables(*reader.database_);
    if (reader.daemon_runs_ == is_claimed(directory, Claim::kOpenAccounts)) break;
  }
  return reader.database_->take_outcome().map([&] { return std::move(reader); });
}

void Reader::select(std::string_view columns, const Selection& selection,
                    const std::function<void(const Statement&)>& visit) {
  const auto from = [&](std::string_view table) {
    // The second test of the job lets SQLite use its index.
    Statement rows(*database_,
                   fmt::format("SELECT {} FROM {} WHERE end_ms > ? AND end_ms <= ? {} ORDER BY end_ms", columns, table,
                               selection.job_id.empty() ? "" : "AND job_id = ? AND job_id != ''"));
    rows.bind(to_milliseconds(selection.since), to_milliseconds(selection.until));
    if (!selection.job_id.empty()) rows.bind(selection.job_id);
    while (rows.next_row()) visit(rows);
  };
  from("records");
  if (selection.with_open || !daemon_runs_) from(kOpenAccounts);
}

Result<> Reader::for_each(const Selection& selection, const std::function<void(const JobRecord&)>& visit) {
  if (!has_tables_) return {};
  const EventNames events(*database_);
  JobRecord record;
  select(fmt::format("{}, {}", kNameColumns, kAmountColumns), selection, [&](const Statement& row) {
    read_record(row, events, record);
    if (database_->ok()) visit(record);
  });
  return database_->take_outcome();
}

// Summed here, since GROUP BY would sort every record on the disk first.
Result<std::map<std::string, RecordSum, std::less<>>> Reader::sum(const Selection& selection, Grouping grouping) {
  constexpr std::array kKeys = {"namespace", "job_user", "job_account"};
  std::map<std::string, RecordSum, std::less<>> sums;
  if (!has_tables_) return sums;
  const std::string columns =
      fmt::format("{}, gpu_fraction, active_ns, estimated_ns, allocated_ns, active_uj, idle_uj, includes_cpu",
                  kKeys.at(static_cast<size_t>(grouping)));
  select(columns, selection, [&](const Statement& row) {
    auto entry = sums.find(row.bytes(0));
    if (entry == sums.end()) entry = sums.emplace(row.bytes(0), RecordSum{}).first;
    RecordSum& sum = entry->second;
    const double fraction = row.real(1);
    const double active = to_seconds(Duration(row.integer(2)));
    const double allocated = to_seconds(Duration(row.integer(4)));
    ++sum.records;
    sum.active_seconds += active;
    sum.estimated_seconds += to_seconds(Duration(row.integer(3)));
    sum.allocated_seconds += allocated;
    sum.active_gpu_seconds += active * fraction;
    sum.allocated_gpu_seconds += allocated * fraction;
    if (row.is_null(5)) return;
    add_to(sum.active_joules, to_joules(row.integer(5)));
    add_to(sum.idle_joules, to_joules(row.integer(6)));
    sum.includes_cpu = sum.includes_cpu || row.integer(7) == 1;
  });
  return database_->take_outcome().map([&] { return std::move(sums); });
}

}  // namespace wavemeter::store
