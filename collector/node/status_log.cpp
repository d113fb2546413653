#include "collector/node/status_log.h"

#include <algorithm>

#include "base/log.h"

namespace wavemeter::node {
namespace {

// Most nodes outside Kubernetes have no kubelet's socket.
bool is_expected(const SourceStatus& status) {
  return status.reason == "ok" || status.reason == "no_socket" || is_resting(status);
}

bool says_the_same(const SourceStatus& one, const SourceStatus& other) {
  return one.collector == other.collector && one.reason == other.reason && one.detail == other.detail;
}

void write(const SourceStatus& status, size_t others) {
  std::string line = status.collector;
  if (!status.gpu.empty()) line += " on " + status.gpu;
  if (status.partition) line += fmt::format(" partition {}", *status.partition);
  if (others > 0) line += fmt::format(" and {} more", others);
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
  std::vector<SourceStatus> news;
  for (SourceStatus& status : statuses) {
    const auto before = std::ranges::find_if(last_, [&](const SourceStatus& each) {
      return each.collector == status.collector && each.gpu == status.gpu && each.partition == status.partition;
    });
    const std::string reason_before = before == last_.end() ? "ok" : before->reason;
    if (status.reason == "starting") status.reason = reason_before;
    if (status.reason != reason_before) news.push_back(status);
  }
  last_ = std::move(statuses);
  while (!news.empty()) {
    const SourceStatus first = news.front();
    write(first, std::erase_if(news, [&](const SourceStatus& each) { return says_the_same(each, first); }) - 1);
  }
}

}  // namespace wavemeter::node
