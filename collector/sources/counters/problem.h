#pragma once

#include <string>

#include "collector/model/status.h"
#include "collector/sampler/protocol/reason.h"

namespace wavemeter::counters {

struct Problem {
  protocol::Reason reason = protocol::Reason::kOk;
  std::string detail;  // what the reason alone does not say
};

inline SourceStatus status_of(std::string collector, const Problem& problem) {
  const protocol::Explanation explanation = protocol::explain(problem.reason);
  std::string detail(explanation.cause);
  if (!problem.detail.empty()) detail.append(": ").append(problem.detail);
  return {.collector = std::move(collector),
          .up = problem.reason == protocol::Reason::kOk,
          .reason = std::string(explanation.word),
          .detail = std::move(detail),
          .remedy = std::string(explanation.remedy)};
}

}  // namespace wavemeter::counters
