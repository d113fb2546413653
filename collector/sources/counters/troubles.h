#pragma once

#include <map>
#include <optional>

#include "collector/sources/counters/backoff.h"
#include "collector/sources/counters/problem.h"

namespace wavemeter::counters {

// What has gone wrong on one device, and so when it may be tried again.
class Troubles {
 public:
  void record(const Problem& problem, TimePoint now) {
    using protocol::Reason;
    ++counts_[protocol::explain(problem.reason).word];
    if (protocol::is_gpu_fault(problem.reason)) {
      faults_.fail(now, std::chrono::seconds(2));
    } else {
      refusals_.fail(now, std::chrono::seconds(problem.reason == Reason::kOtherProfiler ? 10 : 2));
    }
    last_ = faults_.failures() >= kStrikes ? Problem{Reason::kQuarantined, status_of("", problem).detail} : problem;
  }

  // It counts again.
  void recover() { last_.reset(); }
  // An operator asks for another try.
  void forgive() {
    last_.reset();
    faults_ = refusals_ = {};
  }

  bool forbids(TimePoint now) const {
    return faults_.failures() >= kStrikes || faults_.is_waiting(now) || refusals_.is_waiting(now);
  }
  const std::optional<Problem>& last() const { return last_; }
  const std::map<std::string_view, uint64_t>& counts() const { return counts_; }

 private:
  static constexpr uint32_t kStrikes = 4;

  std::optional<Problem> last_;
  Backoff faults_;
  Backoff refusals_;
  std::map<std::string_view, uint64_t> counts_;
};

}  // namespace wavemeter::counters
