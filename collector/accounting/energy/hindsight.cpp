#include "collector/accounting/energy/hindsight.h"

#include <algorithm>
#include <cmath>

namespace wavemeter::energy {
namespace {

// Half a minute of work: well within what the model is fitted to.
constexpr size_t kStepsKept = 8;
// So that an account's power stays recognisable while it gives back.
constexpr double kMostTakenBack = 0.5;

}  // namespace

void Hindsight::adjust(const PowerModel& model, const WorkTable& step, std::vector<double>& joules) {
  for (Step& earlier : steps_) split_again(model, earlier);
  // The oldest step lends its memory to the newest.
  if (steps_.size() < kStepsKept) {
    steps_.emplace_back();
  } else {
    std::ranges::rotate(steps_, steps_.begin() + 1);
  }
  Step& latest = steps_.back();
  latest.clear();
  latest.reserve(joules.size());
  for (size_t i = 0; i < joules.size(); ++i) {
    if (step.entries[i].work.working) latest.push_back({step.entries[i], joules[i]});
  }
  settle(step, joules);
}

void Hindsight::split_again(const PowerModel& model, Step& step) {
  double measured = 0;
  double predicted = 0;
  for (const Part& part : step) {
    measured += part.joules;
    predicted += model.predict(part.entry);
  }
  if (step.size() < 2 || !std::isnormal(predicted)) return;
  for (Part& part : step) {
    const double joules = measured * (model.predict(part.entry) / predicted);
    owed_[part.entry.account] += joules - part.joules;
    part.joules = joules;
  }
}

// Joules move only from those who had too many to those who had too few, and only while both are at work.
void Hindsight::settle(const WorkTable& step, std::vector<double>& joules) {
  const auto claim_of = [&](size_t i) {
    const auto owed = owed_.find(step.entries[i].account);
    if (owed == owed_.end() || !step.entries[i].work.working) return 0.0;
    return std::max(owed->second, -kMostTakenBack * joules[i]);
  };
  double asked = 0;
  double offered = 0;
  for (size_t i = 0; i < joules.size(); ++i) {
    const double claim = claim_of(i);
    (claim > 0 ? asked : offered) += std::abs(claim);
  }
  const double moved = std::min(asked, offered);
  if (moved == 0) return;
  for (size_t i = 0; i < joules.size(); ++i) {
    const double claim = claim_of(i);
    if (claim == 0) continue;
    const double paid = claim * (moved / (claim > 0 ? asked : offered));
    joules[i] += paid;
    owed_[step.entries[i].account] -= paid;
  }
}

void Hindsight::forget(WorkloadId workload) {
  std::erase_if(owed_, [workload](const auto& owed) { return owed.first.workload == workload; });
  std::erase_if(steps_, [workload](const Step& step) {
    return std::ranges::any_of(step, [workload](const Part& part) { return part.entry.account.workload == workload; });
  });
}

}  // namespace wavemeter::energy
