#pragma once

#include <string>
#include <vector>

#include "collector/node/collector.h"

namespace wavemeter::control {

// Answers one client's requests. What the client borrowed comes back when this ends.
class Conversation {
 public:
  explicit Conversation(node::Collector& collector) : collector_(collector) {}
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  Result<std::string> answer(std::string_view request);

 private:
  Result<std::string> get(std::string_view path_and_query);

  node::Collector& collector_;
  std::vector<node::LoanId> loans_;
};

}  // namespace wavemeter::control
