#include "exporter/control/conversation.h"

#include "base/text.h"
#include "exporter/status/pages.h"

namespace wavemeter::control {
namespace {

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? std::string_view() : text.substr(at + 1)};
}

std::string nothing() { return {}; }

}  // namespace

Conversation::~Conversation() {
  for (const node::LoanId loan : loans_) collector_.take_back(loan);
}

Result<std::string> Conversation::answer(std::string_view request) {
  const auto [verb, rest] = cut(request, '\n');
  if (verb == "pause") return collector_.pause(rest, std::nullopt).map(nothing);
  if (verb == "pause-for") {
    const auto [number, gpu] = cut(rest, '\n');
    const auto nanoseconds = parse_integer<int64_t>(number);
    if (!nanoseconds || *nanoseconds <= 0 || Duration(*nanoseconds) > std::chrono::years(1)) {
      return fail("the length of a pause must be above zero and at most a year");
    }
    return collector_.pause(gpu, Duration(*nanoseconds)).map(nothing);
  }
  if (verb == "resume") return collector_.resume(rest).map(nothing);
  if (verb == "borrow")
    return collector_.lend(rest).map([&](node::LoanId loan) { loans_.push_back(loan); }).map(nothing);
  if (verb == "get") return get(rest);
  if (verb == "save") {
    collector_.save();
  } else if (verb == "flush") {
    collector_.flush();
  } else {
    return fail("the daemon does not know the request \"{}\"", printable(verb));
  }
  return nothing();
}

Result<std::string> Conversation::get(std::string_view path_and_query) {
  const auto [path, query] = cut(path_and_query, '?');
  const status::Pages pages = status::local_pages();
  const auto page = pages.find(std::string(path));
  if (page == pages.end()) return fail("the daemon has no page {}", printable(path));
  return page->second(*collector_.snapshot(), query).body;
}

}  // namespace wavemeter::control
