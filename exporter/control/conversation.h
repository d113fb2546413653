#pragma once

#include <atomic>
#include <map>
#include <string>

#include "collector/node/collector.h"
#include "exporter/control/access.h"

namespace wavemeter::control {

// Answers one client's requests. What the client borrowed comes back when this ends.
class Conversation {
 public:
  // `last_watched_flush` is shared by all conversations.
  Conversation(node::Collector& collector, Access access, std::atomic<TimePoint>& last_watched_flush)
      : collector_(collector), access_(access), last_watched_flush_(last_watched_flush) {}
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  Result<std::string> answer(std::string_view request);

 private:
  Result<std::string> get(std::string_view path_and_query);
  void flush();
  Result<> lend(std::string_view gpus);
  void take_back(std::string_view gpu);
  Result<std::string> accept(std::string_view windows);

  node::Collector& collector_;
  Access access_;
  std::atomic<TimePoint>& last_watched_flush_;
  std::multimap<std::string, node::LoanId, std::less<>> loans_;  // by GPU
};

}  // namespace wavemeter::control
