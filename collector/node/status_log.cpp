#include "collector/node/status_log.h"

#include <algorithm>

#include "base/log.h"

namespace wavemeter::node {
namespace {

bool is_expected(const SourceStatus& status) {
  constexpr std::array<std::string_view, 8> kReasons = {"ok",   "starting", "disabled",   "paused",
                                                        "lent", "idle",     "duty_cycle", "no_socket"};
  return std::ranges::find(kReasons, status.reason) != kReasons.end();
}

void write(const SourceStatus& status) {
  std::string line = status.collector;
  if (!status.gpu.empty()) line += " on " + status.gpu;
  if (status.partition) line += fmt::format(" partition {}", *status.partition);
  line += ": " + status.reason;
  for (const std::string* sentence : {&status.detail, &status.remedy}) {
    if (!sentence->empty()) line += (line.ends_with('.') ? " " : ". ") + *sentence;
  }
  if (is_expected(status)) {
    log::info("{}", line);
  } else {
    log::warn("{}", line);
  }
}

}  // namespace

void StatusLog::update(std::vector<SourceStatus> statuses) {
  if (statuses == last_) return;
  for (SourceStatus& status : statuses) {
    const auto before = std::ranges::find_if(last_, [&](const SourceStatus& each) {
      return each.collector == status.collector && each.gpu == status.gpu && each.partition == status.partition;
    });
    const std::string reason_before = before == last_.end() ? "ok" : before->reason;
    if (status.reason == "starting") status.reason = reason_before;
    if (status.reason != reason_before) write(status);
  }
  last_ = std::move(statuses);
}

}  // namespace wavemeter::node
