#include "exporter/cli/doctor/doctor.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <iterator>

#include "base/files.h"
#include "collector/sources/devices/render_node.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/doctor/doctor_checks.h"
#include "exporter/cli/doctor/doctor_report.h"
#include "exporter/cli/doctor/self_test_run.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;
using status::NodeView;

constexpr Duration kLookPeriod = 500ms;
constexpr Duration kStuckPatience = 10s;

void append(std::vector<Check>& checks, std::vector<Check> more) {
  std::ranges::move(more, std::back_inserter(checks));
}

Check check_device(const std::string& path, std::string gpu, std::string_view what) {
  const UniqueFd device(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  const int code = errno;
  Check check{.name = "access", .gpu = std::move(gpu), .reason = "ok", .detail = fmt::format("{} opens.", what)};
  if (device) return check;
  check.verdict = Verdict::kFail;
  check.detail = fail_errno(path, code).value().message;
  if (code == EACCES) {
    check.reason = "permission_denied";
    check.remedy = "Run as root, or join the group that owns it, usually \"render\".";
  } else if (code == EPERM) {
    check.reason = "device_cgroup";
    check.remedy = "The device cgroup refuses it. Run the container privileged, or give it the device.";
  } else {
    check.reason = code == ENOENT ? "missing" : "unusable";
    check.remedy = "Load the amdgpu driver. In a container, pass /dev/kfd and /dev/dri in.";
  }
  return check;
}

std::vector<Check> check_access(const NodeView& view) {
  std::vector<Check> checks;
  if (std::ranges::any_of(view.gpus, &status::GpuView::kfd_id))
    checks.push_back(check_device("/dev/kfd", "", "/dev/kfd"));
  for (const status::GpuView& gpu : view.gpus) {
    if (!gpu.render_minor) continue;
    checks.push_back(check_device(devices::render_node_path(*gpu.render_minor), gpu.name(), "The render node"));
  }
  return checks;
}

bool is_in_kubernetes(const config::Paths& paths) {
  return std::getenv("KUBERNETES_SERVICE_HOST") != nullptr ||
         path_exists(paths.kubelet_socket.substr(0, paths.kubelet_socket.rfind("/pod-resources/")));
}

// A daemon that has let go of idle GPUs shows nothing about them. One that was paused is meant to leave them alone.
bool daemon_is_dozing(Meter& meter) {
  const auto view = meter.view("");
  const auto any = [&](std::string_view reason) {
    return std::ranges::any_of(view->collectors, [&](const SourceStatus& each) {
      return each.collector == "counters" && each.reason == reason;
    });
  };
  return view && (any("idle") || any("duty_cycle")) && !any("paused");
}

// Returns whose collector is examined. Where the counters are not to be had, the other checks still run.
Result<std::string> connect(Meter& meter, bool self_test, config::Settings settings, Signals& signals,
                            std::vector<Check>& checks) {
  const auto has_daemon = meter.find_daemon(settings.path);
  if (has_daemon && *has_daemon && !self_test && !daemon_is_dozing(meter)) return "the running daemon";
  if (self_test) settings = self_test_settings(std::move(settings));
  const auto obstacle = meter.start_with_what_is_free(has_daemon, settings, signals);
  if (!obstacle) return Failure(obstacle.error());
  if (!*obstacle) return *has_daemon ? "this process, on loan from the daemon" : "this process; no daemon runs";
  checks.push_back({"daemon", "", Verdict::kFail, has_daemon ? "counters_taken" : "unreachable",
                    sentence((*obstacle)->message),
                    has_daemon ? "Wait for it to end." : "Run as the daemon's user, usually root."});
  return "this process, without counters";
}

// Returns the last view.
Result<NodeView> watch_counts(Meter& meter, const NodeView& before, Signals& signals) {
  const TimePoint deadline = Clock::now() + kStuckPatience;
  while (signals.sleep(kLookPeriod)) {
    auto now = meter.fresh_view("");
    if (!now || !may_be_stuck(before, *now) || Clock::now() > deadline) return now;
  }
  return fail("interrupted");
}

// The file behind a library's link has the release in its name.
std::string resolved(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  return ::realpath(path.c_str(), target.data()) != nullptr ? target.data() : path;
}

std::vector<std::pair<std::string, std::string>> facts_of(const NodeView& view, const config::Paths& paths,
                                                          const std::string& examined) {
  utsname system{};
  ::uname(&system);
  return {{"wavemeter", WAVEMETER_VERSION},
          {"kernel", fmt::format("{} {}", system.release, system.machine)},
          {"amdgpu", read_value(paths.sysfs + "/module/amdgpu/version").value_or("")},
          {"rocr",
           view.rocr_library.empty() ? "" : fmt::format("{}, HSA {}", resolved(view.rocr_library), view.rocr_version)},
          {"examined", examined}};
}

Result<DoctorReport> examine(const DoctorOptions& options, const config::Settings& settings, Signals& signals) {
  const auto gpu = resolve_gpu(settings.path, options.gpu);
  if (!gpu) return Failure(gpu.error());
  DoctorReport report;
  Meter meter(*gpu);
  const auto examined = connect(meter, options.self_test, settings, signals, report.checks);
  if (!examined) return Failure(examined.error());
  const auto before = meter.fresh_view("");
  if (!before) return Failure(before.error());
  const auto now = watch_counts(meter, *before, signals);
  if (!now) return Failure(now.error());

  report.facts = facts_of(*now, settings.path, *examined);
  report.gpus = now->gpus;
  append(report.checks, check_access(*now));
  SelfTestResult tested{.loaded = *now};
  if (options.self_test) tested = run_self_test(meter, *now, settings, signals);
  if (signals.stopped_by()) return fail("interrupted");
  // The kernel's load may have shown a fault or a stuck counter.
  append(report.checks, check_sources(tested.loaded, is_in_kubernetes(settings.path)));
  append(report.checks, check_counts(*before, tested.loaded));
  append(report.checks, check_health(tested.loaded));
  append(report.checks, check_preflight(*now));
  append(report.checks, std::move(tested.checks));
  return report;
}

}  // namespace

Result<int> run_doctor(const DoctorOptions& options, const config::Settings& settings) {
  Signals signals;
  const auto report = examine(options, settings, signals);
  if (!report) return Failure(report.error());
  const std::string text = options.json ? format_json(*report) : format_text(*report, wants_colour(STDOUT_FILENO));
  return print_output(text).map([&] { return report->passed() ? 0 : 1; });
}

}  // namespace wavemeter::cli
