#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "collector/store/reader.h"

// What `wavemeter jobs` and GET /jobs have in common.
namespace wavemeter::jobs {

struct Query {
  store::Selection selection;
  std::optional<store::Grouping> by;
};

// The keys are since, until, by and job. An error's code is EINVAL.
Result<Query> parse_query(const std::map<std::string, std::string>& parameters);

enum class Format : uint8_t { kTable, kJson, kCsv };
using Output = std::function<void(std::string_view text)>;

// Line by line, so that no answer is too long.
Result<> answer(store::Reader& reader, const Query& query, const std::string& node, Format format, const Output& out);

}  // namespace wavemeter::jobs
