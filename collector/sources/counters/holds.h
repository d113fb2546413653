#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "collector/sampler/protocol/reason.h"

namespace wavemeter::counters {

// Pauses and loans. An empty `gpu` means the whole node.
class Holds {
 public:
  // Replaces that GPU's last pause.
  void pause(const std::string& gpu, TimePoint until) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.loan == 0 && hold.gpu == gpu; });
    holds_.push_back({.gpu = gpu, .until = until});
  }
  void resume(const std::string& gpu) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.loan == 0 && (gpu.empty() || hold.gpu == gpu); });
  }
  uint64_t lend(const std::string& gpu) { return holds_.emplace_back(Hold{.gpu = gpu, .loan = ++last_loan_}).loan; }
  void take_back(uint64_t loan) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.loan == loan; });
  }
  bool is_lent(std::string_view gpu) const {
    return std::ranges::any_of(holds_,
                               [&](const Hold& hold) { return hold.loan != 0 && (gpu.empty() || hold.gpu == gpu); });
  }
  std::set<std::string> pauses() const {
    std::set<std::string> gpus;
    for (const Hold& hold : holds_) {
      if (hold.loan == 0) gpus.insert(hold.gpu);
    }
    return gpus;
  }
  void expire(TimePoint now) {
    std::erase_if(holds_, [&](const Hold& hold) { return hold.until <= now; });
  }

  // kPaused, else kLent, else kOk. What holds the node holds each GPU.
  protocol::Reason on(std::string_view gpu) const {
    protocol::Reason reason = protocol::Reason::kOk;
    for (const Hold& hold : holds_) {
      if (!hold.gpu.empty() && hold.gpu != gpu) continue;
      if (hold.loan == 0) return protocol::Reason::kPaused;
      reason = protocol::Reason::kLent;
    }
    return reason;
  }

 private:
  struct Hold {
    std::string gpu;
    TimePoint until = TimePoint::max();
    uint64_t loan = 0;  // 0 for a pause
  };

  std::vector<Hold> holds_;
  uint64_t last_loan_ = 0;
};

}  // namespace wavemeter::counters
