#include "exporter/control/conversation.h"

#include "base/text.h"
#include "exporter/control/lent_windows.h"
#include "exporter/status/pages.h"

namespace wavemeter::control {
namespace {

constexpr Duration kBetweenWatchedFlushes = std::chrono::milliseconds(100);

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? std::string_view() : text.substr(at + 1)};
}

std::string nothing() { return {}; }

}  // namespace

Conversation::~Conversation() {
  for (const auto& [gpu, loan] : loans_) collector_.take_back(loan);
}

Result<std::string> Conversation::answer(std::string_view request) {
  const auto [verb, rest] = cut(request, '\n');
  if (verb == "get") return get(rest);
  if (verb == "may-watch") return nothing();
  if (verb == "flush") {
    flush();
    return nothing();
  }
  if (access_ != Access::kControl)
    return fail("only root may control the daemon; this user may only watch it, with top");
  if (verb == "may-control") return nothing();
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
  if (verb == "borrow") return lend(rest).map(nothing);
  if (verb == "counted") return accept(rest);
  if (verb == "give-back") {
    take_back(rest);
  } else if (verb == "flush-with-energy") {
    collector_.flush_with_energy();
  } else if (verb == "save") {
    collector_.save();
  } else {
    return fail("the daemon does not know the request \"{}\"", printable(verb));
  }
  return nothing();
}

Result<> Conversation::lend(std::string_view gpus) {
  std::set<std::string> addresses;
  for (const std::string_view gpu : split(gpus, '\n')) addresses.emplace(gpu);
  return collector_.lend(addresses).map([&](const auto& loans) { loans_.insert(loans.begin(), loans.end()); });
}

void Conversation::take_back(std::string_view gpu) {
  for (auto loan = loans_.find(gpu); loan != loans_.end(); loan = loans_.find(gpu)) {
    collector_.take_back(loans_.extract(loan).mapped());
  }
}

// The reply has a line for each pause. That of the whole node is blank.
Result<std::string> Conversation::accept(std::string_view windows) {
  return parse_windows(windows).map([&](std::vector<LentWindow> parsed) {
    std::erase_if(parsed, [&](const LentWindow& window) { return !loans_.contains(window.gpu); });
    if (!parsed.empty()) collector_.accept(parsed);
    std::string reply;
    for (const std::string& gpu : collector_.pauses()) reply += gpu + " \n";
    return reply;
  });
}

// A flush reads every GPU's counters, so those who watch get only so many between them.
void Conversation::flush() {
  if (access_ != Access::kControl) {
    const TimePoint now = Clock::now();
    TimePoint last = last_watched_flush_;
    if (now - last < kBetweenWatchedFlushes || !last_watched_flush_.compare_exchange_strong(last, now)) return;
  }
  collector_.flush();
}

Result<std::string> Conversation::get(std::string_view path_and_query) {
  const auto [path, query] = cut(path_and_query, '?');
  const status::Pages pages = status::local_pages();
  const auto page = pages.find(std::string(path));
  if (page == pages.end()) return fail("the daemon has no page {}", printable(path));
  return page->second(*collector_.snapshot(), query).body;
}

}  // namespace wavemeter::control
