#include "exporter/cli/doctor/self_test_checks.h"

#include <algorithm>
#include <cmath>

#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/doctor/doctor_checks.h"

namespace wavemeter::cli {
namespace {

using status::GpuView;

// The sensor is one reading, and the counter a mean over a second or more.
constexpr double kClockTolerance = 0.1;
constexpr double kLeastGapSeconds = 0.001;
constexpr double kLeastShare = 0.99;
constexpr double kMostSlowdown = 0.03;

Finding not_counted(const GpuView& gpu, std::string_view event) {
  const status::EventView* view = gpu.find(event);
  if (view == nullptr && gpu.counting) {
    return {Verdict::kSkip, "not_counted", fmt::format("{} is not counted; the checks above say why.", event)};
  }
  const bool stuck = view != nullptr && view->stuck;
  return {Verdict::kFail, stuck ? "stuck" : "not_counted",
          fmt::format("{} {} while the kernel ran.", event, stuck ? "was stuck at zero" : "was not counted"),
          "Mend what failed above. If nothing did, report a bug with this output."};
}

const status::UsageView* usage_of(const GpuView& gpu, int32_t pid) {
  const auto found = std::ranges::find(gpu.processes, pid, &status::ProcessView::pid);
  return found != gpu.processes.end() ? &found->usage : nullptr;
}

uint64_t share_of(const GpuView& gpu, int32_t pid, std::string_view event) {
  const status::UsageView* usage = usage_of(gpu, pid);
  if (usage == nullptr) return 0;
  const auto found = std::ranges::find(usage->counts, event, &status::Counts::event);
  return found != usage->counts.end() ? found->total : 0;
}

// Waves before our launch give away also a neighbour that attribution cannot see.
bool had_company(const Trial& trial) {
  return growth_of("sq_waves", trial.quiet, trial.before) > 0U ||
         std::ranges::any_of(trial.after.processes, [&](const status::ProcessView& other) {
           const status::UsageView* before = usage_of(trial.before, other.pid);
           return other.pid != trial.pid &&
                  other.usage.active_seconds > (before != nullptr ? before->active_seconds : 0);
         });
}

double counted_seconds(std::string_view event, const GpuView& before, const GpuView& now) {
  const status::EventView* first = before.find(event);
  const status::EventView* last = now.find(event);
  return first != nullptr && last != nullptr ? last->seconds - first->seconds : 0;
}

// Of one XCC. It is the median over many stretches, since the GPU may run any one read late.
std::optional<double> counted_megahertz(const std::vector<GpuView>& views) {
  std::vector<double> rates;
  for (size_t first = 0, last = views.size() / 2; last < views.size(); ++first, ++last) {
    const auto cycles = growth_of("grbm_count", views[first], views[last]);
    const double seconds = counted_seconds("grbm_count", views[first], views[last]);
    if (!cycles || seconds <= 0) continue;
    const size_t xccs = std::max<size_t>(1, views[last].find("grbm_count")->counts->cells.size());
    rates.push_back(static_cast<double>(*cycles) / static_cast<double>(xccs) / seconds / 1e6);
  }
  std::ranges::sort(rates);
  return rates.empty() ? std::nullopt : std::optional(rates[rates.size() / 2]);
}

Finding check_clock(const Trial& trial) {
  if (trial.during.size() < 2) {
    return {Verdict::kSkip, "not_read", "The counters were not read twice while the kernel ran."};
  }
  const auto counted = counted_megahertz(trial.during);
  if (!counted) return not_counted(trial.after, "grbm_count");
  const double megahertz = *counted;
  if (const auto sensor = trial.during.back().sensors.clock_hertz; sensor > 0) {
    const std::string detail = fmt::format("{:.0f} MHz counted; the sensor says {:.0f}.", megahertz, *sensor / 1e6);
    if (std::abs(megahertz * 1e6 / *sensor - 1) <= kClockTolerance) return {Verdict::kOk, "ok", detail};
    return {Verdict::kFail, "mismatch", detail, kReportIt};
  }
  const uint32_t most = trial.during.back().max_clock_mhz;
  const std::string detail =
      fmt::format("{:.0f} MHz counted. No sensor tells the clock; its maximum is {}.", megahertz, most);
  if (megahertz > 0 && megahertz <= most * (1 + kClockTolerance)) return {Verdict::kSkip, "no_sensor", detail};
  return {Verdict::kFail, "mismatch", detail, kReportIt};
}

Finding check_waves(const Trial& trial) {
  const auto counted = growth_of("sq_waves", trial.before, trial.after);
  if (!counted) return not_counted(trial.after, "sq_waves");
  const std::string detail =
      fmt::format("{} launched, {} counted.", with_separators(trial.waves), with_separators(*counted));
  if (*counted == trial.waves) return {Verdict::kOk, "ok", detail};
  const double whole = trial.after.last_read_seconds.value_or(0) - trial.before.last_read_seconds.value_or(0);
  if (*counted < trial.waves && counted_seconds("sq_waves", trial.before, trial.after) < whole - kLeastGapSeconds) {
    return {Verdict::kWarn, "gap", detail + " Some windows were lost.",
            "Run the self-test again. The gfxoff check may say why."};
  }
  if (*counted > trial.waves && had_company(trial)) {
    return {Verdict::kWarn, "shared", detail + " Others used the GPU meanwhile.", kWhenIdle};
  }
  return {Verdict::kFail, *counted == 0 ? "stuck" : "mismatch", detail, kReportIt};
}

Finding check_attribution(const Trial& trial) {
  const std::string_view event = growth_of("sq_waves", trial.before, trial.after) > 0U ? "sq_waves" : "grbm_busy";
  const uint64_t total = growth_of(event, trial.before, trial.after).value_or(0);
  if (total == 0) return {Verdict::kSkip, "not_counted", "There were no counts to attribute."};
  const status::UsageView* usage = usage_of(trial.after, trial.pid);
  if (usage == nullptr) {
    return {Verdict::kFail, "unseen", "The test process was not seen on the GPU.",
            "Run in the host's pid namespace, with the host's /sys and /proc."};
  }
  const uint64_t given = share_of(trial.after, trial.pid, event) - share_of(trial.before, trial.pid, event);
  const double share = static_cast<double>(given) / static_cast<double>(total);
  const std::string detail = fmt::format("The test process was given {:.1f}% of {}{}.", 100 * share, event,
                                         usage->method.empty() ? "" : fmt::format(" ({})", usage->method));
  if (share >= kLeastShare) return {Verdict::kOk, "ok", detail};
  if (had_company(trial)) return {Verdict::kWarn, "shared", detail + " Others used the GPU meanwhile.", kWhenIdle};
  return {Verdict::kFail, "mismatch", detail, kReportIt};
}

Finding compare_packets(const Trial& trial, const PacketCounts& counts, std::string_view fault,
                        std::string_view meaning) {
  const std::string detail = fmt::format("{} waves launched, {} read from packets.", with_separators(counts.launched),
                                         with_separators(counts.stated));
  if (counts.stated == counts.launched) return {Verdict::kOk, "ok", detail};
  if (counts.stated > counts.launched && had_company(trial)) {
    return {Verdict::kWarn, "shared", detail + " Others used the GPU meanwhile.", kWhenIdle};
  }
  return {Verdict::kWarn, std::string(fault), fmt::format("{} {}", detail, meaning), kReportIt};
}

Finding packets_not_read() {
  return {Verdict::kSkip, "not_read", "Tenants' memory is not read; the ebpf check says why."};
}

Finding check_packets(const Trial& trial) {
  if (!trial.packets) return packets_not_read();
  Finding live = compare_packets(trial, trial.packets->live, "mismatch", "Busy tenants will be split by time.");
  if (live.verdict != Verdict::kOk) return live;
  return compare_packets(trial, trial.packets->retired, "erased",
                         "Retired packets lose their sizes, so tenants with short kernels will be split by time.");
}

Finding check_older_queues(const Trial& trial) {
  if (!trial.packets) return packets_not_read();
  return compare_packets(trial, trial.packets->found, "not_found", "Queues older than the exporter may stay opaque.");
}

Finding check_read_index(const Trial& trial) {
  const KernelRun& run = trial.run;
  if (!run.read_index_seconds) {
    return {Verdict::kWarn, "late", "It had not moved half a second after the kernel ended.",
            "Idle queues may look busy on a shared GPU. Report a bug with this output."};
  }
  const std::string when = fmt::format("{:.1f} s of {:.1f}", *run.read_index_seconds, run.seconds);
  if (*run.read_index_seconds >= 0.9 * run.seconds) {
    return {Verdict::kOk, "at_completion", fmt::format("It moves at completion, after {}.", when)};
  }
  return {Verdict::kWarn, "at_launch", fmt::format("It moves early, after {}.", when),
          "None exists. Where packets do not serve, a queue's last kernel is unseen, so more shares are estimates."};
}

Finding check_overhead(const Trial& trial) {
  if (!trial.uncounted) return {Verdict::kSkip, "not_timed", "The kernel was not timed with the counters off."};
  const double slowdown = trial.run.seconds / trial.uncounted->seconds - 1;
  const std::string detail = fmt::format("{:.3f} s counted, {:.3f} s not ({:+.1f}%).", trial.run.seconds,
                                         trial.uncounted->seconds, 100 * slowdown);
  if (slowdown <= kMostSlowdown) return {Verdict::kOk, "ok", detail};
  return {Verdict::kWarn, "slower", detail,
          had_company(trial) ? kWhenIdle : "If a second run agrees, set a longer counters.window or a duty cycle."};
}

}  // namespace

bool clock_disagrees(const Trial& trial) { return check_clock(trial).reason == "mismatch"; }

std::vector<Check> check_trial(const Trial& trial) {
  const std::string gpu = trial.after.name();
  return {check_clock(trial).named("clock", gpu),
          check_waves(trial).named("waves", gpu),
          check_attribution(trial).named("attribution", gpu),
          check_packets(trial).named("packets", gpu),
          check_older_queues(trial).named("older_queues", gpu),
          check_read_index(trial).named("read_index", gpu),
          check_overhead(trial).named("overhead", gpu)};
}

}  // namespace wavemeter::cli
