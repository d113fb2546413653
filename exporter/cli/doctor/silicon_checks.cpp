#include "exporter/cli/doctor/silicon_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "exporter/cli/common/text_layout.h"

namespace wavemeter::cli {
namespace {

using counters::kNarrowCeiling;
using counters::RawReading;
using protocol::Selects;

// Our own reads make a few hundred memory requests, in some hundred thousand cycles.
constexpr double kMostIdleCountsPerCycle = 0.05;
constexpr uint64_t kCyclesOfRealWork = 100'000'000;
constexpr double kLeastRunningMegahertz = 50;
constexpr const char* kPleaseReport = "Report a bug with this output, so that the assumption can be corrected.";

std::span<const uint64_t> cells_of(const RawReading& reading, std::string_view event) {
  const auto found = std::ranges::find_if(reading.events, [&](const auto& each) { return each.event.name == event; });
  return found != reading.events.end() ? found->values : std::span<const uint64_t>();
}

uint64_t fullest(const RawReading& reading, std::string_view event) {
  const auto cells = cells_of(reading, event);
  return cells.empty() ? 0 : std::ranges::max(cells);
}

bool shows_work(const RawReading& reading) {
  return fullest(reading, "sq_waves") > 0 || fullest(reading, "sq_busy_cycles") > 0;
}

// A reset would take the clock's count back too.
bool wraps(const RawReading& before, const RawReading& after) {
  return fullest(after, "grbm_count") > fullest(before, "grbm_count") &&
         !std::ranges::equal(cells_of(before, "sq_busy_cycles"), cells_of(after, "sq_busy_cycles"), std::less_equal());
}

Finding check_saturation(const RawTrial& trial) {
  const std::vector<RawReading>& loaded = trial.loaded;
  if (!trial.has_narrow_cells) return {Verdict::kSkip, "wide_cells", "Every cell of this chip has 64 bits."};
  if (loaded.empty()) return {Verdict::kSkip, "not_read", "The counters were not read while the kernel ran."};
  const auto level = [](const RawReading& reading) { return fullest(reading, "sq_busy_cycles"); };
  if (std::ranges::adjacent_find(loaded, wraps) != loaded.end()) {
    return {Verdict::kWarn, "wraps", "A 32-bit cell wrapped, where it is assumed to stop at its ceiling.",
            kPleaseReport};
  }
  if (const auto full = std::ranges::find(loaded, kNarrowCeiling, level); full != loaded.end()) {
    return {Verdict::kOk, "saturates",
            fmt::format("Left alone, sq_busy_cycles stops at 2^32 - 1 after {:.1f} s.",
                        to_seconds(full->time - loaded.front().time))};
  }
  const uint64_t last = level(loaded.back());
  const RawReading& since = *std::ranges::find(loaded, last, level);
  if (last > 0 && fullest(loaded.back(), "grbm_busy") > fullest(since, "grbm_busy") + kCyclesOfRealWork) {
    return {Verdict::kFail, "lower_ceiling",
            fmt::format("sq_busy_cycles stopped at {}, below the assumed ceiling.", with_separators(last)), kReportIt};
  }
  return {Verdict::kSkip, "not_filled", fmt::format("sq_busy_cycles reached only {}.", with_separators(last))};
}

// The packets of a read keep GRBM and the command processor at work.
bool rests_without_waves(const pm4::Event& event) { return event.block != "GRBM" && !event.block.starts_with("CP"); }

Finding check_free_running(const RawTrial& trial) {
  const auto cycles = static_cast<double>(fullest(trial.fresh, "grbm_count"));
  if (cycles == 0 || trial.loaded.empty()) return {Verdict::kSkip, "not_counted", "The clock was not counted."};
  if (shows_work(trial.fresh)) return {Verdict::kWarn, "shared", "Others used the GPU meanwhile.", kWhenIdle};
  std::vector<std::string> published_and_free;
  std::map<std::string_view, std::vector<std::string>> withheld;
  for (const auto& [event, is_withheld, values] : trial.fresh.events) {
    const bool runs_free =
        rests_without_waves(event) && static_cast<double>(std::ranges::max(values)) > kMostIdleCountsPerCycle * cycles;
    const std::string_view under_load = fullest(trial.loaded.back(), event.name) == 0 ? "at zero" : "moving";
    if (is_withheld) withheld[runs_free ? "running free" : under_load].push_back(event.name);
    if (!is_withheld && runs_free) published_and_free.push_back(event.name);
  }
  if (!published_and_free.empty()) {
    return {Verdict::kFail, "runs_free", fmt::format("Moving without work: {}.", fmt::join(published_and_free, ", ")),
            kReportIt};
  }
  std::string detail = "No published event moves without work.";
  for (const auto& [state, names] : withheld)
    detail += fmt::format(" Withheld, {}: {}.", state, fmt::join(names, ", "));
  return {Verdict::kOk, withheld.empty() ? "ok" : "withheld", detail};
}

Finding check_gfxoff(const RawReading& fresh, const RawReading& rested) {
  if (rested.selects == Selects::kForeign) {
    return {Verdict::kFail, "changes_selects", "After a second's rest the select registers named other events.",
            "End any other profiler. If there is none, report a bug with this output."};
  }
  const uint64_t before = fullest(fresh, "grbm_count");
  const uint64_t after = fullest(rested, "grbm_count");
  if (rested.selects == Selects::kCleared || after < before) {
    const bool selects = rested.selects == Selects::kCleared;
    return {
        Verdict::kWarn, selects ? "clears_selects" : "clears_counts",
        fmt::format("A second's rest cleared the {}, so work beside a pause is lost.", selects ? "selects" : "counts"),
        "counters.power_state keeps GFXOFF away, and from RDNA3 on so does version 2 of the profiler ioctl."};
  }
  if (after == 0) return {Verdict::kSkip, "not_counted", "The clock was not counted."};
  if (shows_work(rested)) return {Verdict::kWarn, "shared", "Others used the GPU meanwhile.", kWhenIdle};
  const double megahertz = static_cast<double>(after - before) / to_seconds(rested.time - fresh.time) / 1e6;
  if (megahertz >= kLeastRunningMegahertz) {
    return {Verdict::kOk, "not_entered", fmt::format("At rest the clock runs on, at {:.0f} MHz.", megahertz)};
  }
  return {Verdict::kOk, "kept",
          fmt::format("At rest the clock stops, and the {} are kept.",
                      rested.selects == Selects::kUnread ? "counts" : "selects and counts")};
}

}  // namespace

std::vector<Check> check_silicon(const RawTrial& trial, const std::string& gpu) {
  return {check_saturation(trial).named("saturation", gpu), check_free_running(trial).named("free_running", gpu),
          check_gfxoff(trial.fresh, trial.rested).named("gfxoff", gpu)};
}

}  // namespace wavemeter::cli
