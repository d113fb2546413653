#include "exporter/figures/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/suggestions.h"

namespace wavemeter::figures {
namespace {

constexpr double kLeastActive = 0.05;
constexpr double kManyLaunchesASecond = 500;
// Of the time that its neighbours leave it.
constexpr double kLeastFed = 0.5;
// A dispatch takes a few microseconds even if its kernel does nothing.
constexpr double kBriefKernelSeconds = 20e-6;
constexpr double kFarFromRoof = 0.3;
// Whatever the other one is, this one limits it.
constexpr double kNearRoof = 0.6;
constexpr double kDoubtWorthTelling = 0.05;
constexpr size_t kMostEventsNamed = 3;

std::string percent(double ratio) { return fmt::format("{:.{}f}%", 100 * ratio, ratio > 0 && ratio < 0.01 ? 1 : 0); }

// The shares of each roof that it reaches while it is active.
struct Roofs {
  std::optional<double> compute;
  std::optional<double> memory;
  bool only_reads = false;

  std::string describe() const {
    std::vector<std::string> parts;
    if (compute) parts.push_back(percent(*compute) + " of the compute units");
    if (memory) parts.push_back(percent(*memory) + " of the memory bandwidth" + (only_reads ? " for reads" : ""));
    return "while active it uses " + config::list_words(parts, "and");
  }
};

Roofs roofs_of(const Work& work, const Values& values) {
  const double active = work.active_seconds / work.seconds;
  Roofs roofs{.only_reads = !values.contains("mem_write")};
  if (active <= 0) return roofs;
  if (values.contains(kComputeRoof)) roofs.compute = values.at(kComputeRoof) / active;
  if (values.contains(kMemoryRoof) && values.contains("peak_mem_traffic")) {
    roofs.memory = values.at(kMemoryRoof) / values.at("peak_mem_traffic") / active;
  }
  return roofs;
}

std::string starved_reason(const Work& work, double unused_seconds) {
  std::string reason =
      fmt::format("the GPU has nothing to run for {} of the time", percent(unused_seconds / work.seconds));
  if (work.launches > 0) reason += fmt::format(", between {:.0f} launches a second", *work.launches / work.seconds);
  if (const double waiting = work.waiting_seconds / work.seconds; waiting >= kLeastActive) {
    reason += fmt::format("; its packets only wait for {}", percent(waiting));
  }
  return reason;
}

Verdict judge_by_roofs(const Work& work, const Values& values) {
  const Roofs roofs = roofs_of(work, values);
  const double nearest = std::max(roofs.compute, roofs.memory).value_or(0);
  if ((!roofs.compute || !roofs.memory) && nearest < kNearRoof) {
    if (roofs.compute && values.contains(kMemoryRoof)) return {"", "this board's memory bandwidth is not known"};
    return {"", why_missing(roofs.compute ? kMemoryRoof : kComputeRoof, work)};
  }
  if (nearest < kFarFromRoof && work.launches > work.active_seconds / kBriefKernelSeconds) {
    return {"launch-bound", fmt::format("a launch lasts only {:.0f} us, and {}",
                                        1e6 * work.active_seconds / *work.launches, roofs.describe())};
  }
  std::string reason = roofs.describe();
  if (nearest < kFarFromRoof) reason += "; both are low, so latency may be the limit";
  if (work.uncertain_ratio >= kDoubtWorthTelling) {
    reason += fmt::format("; up to {} of its counts may be a neighbour's", percent(work.uncertain_ratio));
  }
  return {roofs.compute >= roofs.memory ? "compute-bound" : "memory-bound", reason};
}

}  // namespace

Verdict judge(const Work& work, const Values& values) {
  if (work.seconds <= 0) return {"", "no time was measured"};
  const double active = work.active_seconds / work.seconds;
  const double unused_seconds = std::max(0.0, work.seconds - work.active_seconds - work.others_seconds);
  if (active < kLeastActive && work.launches.value_or(0) < kManyLaunchesASecond * work.seconds) {
    return {"idle", fmt::format("it is active for {} of the time", percent(active))};
  }
  if (work.active_seconds < kLeastFed * (work.active_seconds + unused_seconds)) {
    return {"launch-bound", starved_reason(work, unused_seconds)};
  }
  return judge_by_roofs(work, values);
}

std::string why_missing(std::string_view name, const Work& work) {
  const auto events = events_of(name, work.board.target);
  if (!events)
    return fmt::format("{} has no events for it", work.board.target.empty() ? "this GPU" : work.board.target);
  std::map<std::string, std::vector<std::string>> by_cause;
  for (const std::string& event : *events) {
    if (work.rates.contains(event)) continue;
    const auto absence = work.absences.find(event);
    by_cause[absence != work.absences.end() ? absence->second : "not counted"].push_back(event);
  }
  std::vector<std::string> causes;
  for (auto& [cause, names] : by_cause) {
    const size_t count = names.size();
    if (count > kMostEventsNamed) {
      names.resize(kMostEventsNamed - 1);
      names.push_back(fmt::format("{} more", count - names.size()));
    }
    causes.push_back(fmt::format("{} {} {}", config::list_words(names, "and"), count == 1 ? "is" : "are", cause));
  }
  if (!causes.empty()) return fmt::format("{}", fmt::join(causes, "; "));
  return work.board.clock_mhz == 0 ? "this board's clock is not known" : "there was no such work";
}

}  // namespace wavemeter::figures
