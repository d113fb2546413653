#include "exporter/jobs/query.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "exporter/jobs/rows.h"
#include "exporter/jobs/tables.h"
#include "exporter/jobs/times.h"

namespace wavemeter::jobs {
namespace {

// In the order of store::Grouping.
constexpr std::array<std::string_view, 3> kGroupings = {"namespace", "user", "account"};
constexpr std::array<std::string_view, 3> kGroupLabels = {"namespace", "job_user", "job_account"};

Result<> set(Query& query, std::string_view key, const std::string& value) {
  if (key == "since" || key == "until") {
    return parse_time(value, std::chrono::system_clock::now()).map([&](WallTime time) {
      (key == "since" ? query.selection.since : query.selection.until) = time;
    });
  }
  if (key == "job") {
    query.selection.job_id = value;
    query.selection.with_open = true;
    return value.empty() ? fail("the id is empty") : Result<>();
  }
  if (key != "by") return fail("there is no such parameter; there are since, until, by and job");
  const auto* const found = std::ranges::find(kGroupings, value);
  if (found == kGroupings.end()) return fail("\"{}\" is none of namespace, user and account", printable(value));
  query.by = static_cast<store::Grouping>(found - kGroupings.begin());
  return {};
}

Result<> write_sums(store::Reader& reader, const Query& query, const std::string& node, Format format,
                    const Output& out) {
  const std::string_view label = kGroupLabels.at(static_cast<size_t>(*query.by));
  return reader.sum(query.selection, *query.by).map([&](const auto& sums) {
    if (format == Format::kCsv) out(csv_heading(row_of(node, label, "", {})));
    if (format == Format::kTable) out(sums_heading(kGroupings.at(static_cast<size_t>(*query.by))));
    for (const auto& [name, sum] : sums) {
      const Row row = row_of(node, label, name, sum);
      out(format == Format::kTable ? table_line(name, sum) : (format == Format::kCsv ? csv_line(row) : json_line(row)));
    }
  });
}

}  // namespace

Result<Query> parse_query(const std::map<std::string, std::string>& parameters) {
  Query query;
  for (const auto& [key, value] : parameters) {
    if (const auto taken = set(query, key, value); !taken) {
      return Failure(Error{fmt::format("{}: {}", printable(key), taken.error().message), EINVAL});
    }
  }
  if (query.selection.since > query.selection.until) return Failure(Error{"since is later than until", EINVAL});
  return query;
}

Result<> answer(store::Reader& reader, const Query& query, const std::string& node, Format format, const Output& out) {
  if (query.by) return write_sums(reader, query, node, format, out);
  if (format == Format::kTable && !query.selection.job_id.empty()) {
    JobSummary summary;
    return reader.for_each(query.selection, [&](const JobRecord& record) { summary.add(record); }).map([&] {
      out(summary.text(query.selection.job_id, node));
    });
  }
  if (format == Format::kCsv) out(csv_heading(row_of(node, {})));
  if (format == Format::kTable) out(records_heading());
  return reader.for_each(query.selection, [&](const JobRecord& record) {
    if (format == Format::kTable) return out(table_line(record));
    out(format == Format::kCsv ? csv_line(row_of(node, record)) : json_line(row_of(node, record)));
  });
}

}  // namespace wavemeter::jobs
