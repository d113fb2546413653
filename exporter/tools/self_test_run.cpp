#include "exporter/tools/self_test_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "collector/node/collector.h"
#include "exporter/selftest/protocol.h"
#include "exporter/tools/self_test_checks.h"

namespace wavemeter::tools {
namespace {

using namespace std::chrono_literals;

// Sensors are read once a second, so the last reading is of a clock that has had a second to rise.
constexpr double kKernelSeconds = 2;
constexpr double kProbeSeconds = 0.1;
constexpr uint64_t kFirstWaves = 4096;
constexpr Duration kWindow = 100ms;
constexpr Duration kRampTime = 500ms;
constexpr Duration kQuietTime = 300ms;
constexpr Duration kPollPeriod = 20ms;
constexpr Duration kAnswerPatience = 40s;

// One GPU under test. It has a runner until something fails.
struct Subject {
  std::string gpu;
  std::unique_ptr<KernelRunner> runner;
  bool waiting = true;
  KernelRun last;
  std::optional<Trial> trial;
  std::string failure;

  void give_up(std::string cause) {
    failure = std::move(cause);
    runner.reset();
  }

  void poll() {
    const auto answer = runner && waiting ? runner->answer() : std::nullopt;
    if (!answer) return;
    waiting = false;
    if (*answer) {
      last = **answer;
    } else {
      give_up(answer->error().message);
    }
  }
};

class SelfTest {
 public:
  SelfTest(Meter& meter, Signals& signals) : meter_(meter), signals_(signals) {}

  void start(const status::GpuView& gpu, const std::string& rocr_path) {
    Subject& subject = subjects_.emplace_back(Subject{.gpu = gpu.name()});
    if (auto runner = KernelRunner::start(gpu, rocr_path, signals_)) {
      subject.runner = std::move(*runner);
    } else {
      subject.give_up(runner.error().message);
    }
  }

  // Grows the kernel until its time can be trusted. GPUs differ a hundredfold, and no first try may run long.
  void calibrate() {
    await();
    const auto next_size = [](const KernelRun& last) -> uint64_t {
      if (last.seconds >= kProbeSeconds || last.waves >= selftest::kMostWaves) return 0;
      return std::max(kFirstWaves, last.waves * 4);
    };
    while (launch(next_size)) await();
  }

  // Returns the view after the kernel.
  status::NodeView run_counted() {
    const status::NodeView quiet = fresh_view();
    signals_.sleep(kQuietTime);
    record(quiet, [](Trial& trial, const status::GpuView& gpu) { trial.quiet = gpu; });
    record(fresh_view(), [](Trial& trial, const status::GpuView& gpu) { trial.before = gpu; });

    launch([](const KernelRun& last) { return static_cast<double>(last.waves) * kKernelSeconds / last.seconds; });
    const TimePoint ramped = Clock::now() + kRampTime;
    await([&] {
      if (Clock::now() >= ramped) look_while_running();
    });
    for (Subject& subject : subjects_) {
      if (!subject.runner) subject.trial.reset();
      if (subject.trial) subject.trial->run = subject.last;
    }
    status::NodeView after = fresh_view();
    record(after, [](Trial& trial, const status::GpuView& gpu) { trial.after = gpu; });
    return after;
  }

  void run_uncounted() {
    if (!meter_.collector()->pause("", std::nullopt)) return;
    launch([](const KernelRun& last) { return last.waves; });
    await();
    for (Subject& subject : subjects_) {
      if (subject.runner && subject.trial) subject.trial->uncounted = subject.last;
    }
  }

  std::vector<Check> checks() const {
    std::vector<Check> checks;
    for (const Subject& subject : subjects_) {
      if (subject.trial) std::ranges::move(check_trial(*subject.trial), std::back_inserter(checks));
      if (subject.failure.empty()) continue;
      checks.push_back({"self_test", subject.gpu, Verdict::kFail, "kernel_failed", subject.failure,
                        "See whether other ROCm programs run on this GPU, and look in the kernel's log."});
    }
    return checks;
  }

 private:
  // A meter that has its own collector always has a view.
  status::NodeView fresh_view() { return meter_.fresh_view(kTrialQuery).value_or(status::NodeView()); }

  // A size of 0 leaves a GPU out. False if all were.
  bool launch(const std::function<double(const KernelRun& last)>& size) {
    bool any = false;
    for (Subject& subject : subjects_) {
      const double waves = subject.runner && !signals_.stopped_by() ? std::ceil(size(subject.last)) : 0;
      if (waves <= 0) continue;
      subject.runner->launch(static_cast<uint64_t>(waves));
      any = subject.waiting = true;
    }
    return any;
  }

  void await(const std::function<void()>& meanwhile = [] {}) {
    const auto is_awaited = [](const Subject& subject) { return subject.runner && subject.waiting; };
    const TimePoint deadline = Clock::now() + kAnswerPatience;
    while (std::ranges::any_of(subjects_, is_awaited) && Clock::now() < deadline && signals_.sleep(kPollPeriod)) {
      meanwhile();
      std::ranges::for_each(subjects_, &Subject::poll);
    }
    for (Subject& subject : subjects_) {
      if (is_awaited(subject)) subject.give_up("wavemeter-selftest did not answer in time");
    }
  }

  void record(const status::NodeView& view, void (*store)(Trial&, const status::GpuView&)) {
    for (Subject& subject : subjects_) {
      const status::GpuView* gpu = view.find(subject.gpu);
      if (gpu == nullptr) {
        subject.trial.reset();
        subject.give_up("the GPU vanished");
      }
      if (!subject.runner) continue;
      if (!subject.trial) subject.trial.emplace().pid = subject.runner->pid();
      store(*subject.trial, *gpu);
    }
  }

  // The view is taken first, so a kernel that has not ended by the poll ran through all of it.
  void look_while_running() {
    const auto view = meter_.view(kTrialQuery);
    for (Subject& subject : subjects_) {
      subject.poll();
      const status::GpuView* gpu = view ? view->find(subject.gpu) : nullptr;
      if (gpu == nullptr || !subject.trial || !subject.waiting) continue;
      auto& during = subject.trial->during;
      if (during.empty() || gpu->last_read_seconds > during.back().last_read_seconds) during.push_back(*gpu);
    }
  }

  Meter& meter_;
  Signals& signals_;
  std::vector<Subject> subjects_;
};

}  // namespace

// The window is the shortest that the daemon picks for these events, so the overhead is its worst.
config::Settings self_test_settings(config::Settings settings) {
  settings.counters.events = {"default"};
  settings.counters.dimensions = kEveryDimension;
  settings.counters.window = kWindow;
  return settings;
}

SelfTestResult run_self_test(Meter& meter, const status::NodeView& view, const config::Settings& settings,
                             Signals& signals) {
  if (std::ranges::none_of(view.gpus, &status::GpuView::counting)) {
    return {view, {{"self_test", "", Verdict::kFail, "not_counting", "No GPU is counting, so no kernel was run."}}};
  }
  SelfTest test(meter, signals);
  for (const status::GpuView& gpu : view.gpus) {
    if (gpu.counting) test.start(gpu, settings.rocr_path);
  }
  test.calibrate();
  status::NodeView loaded = test.run_counted();
  test.run_uncounted();
  return {std::move(loaded), test.checks()};
}

}  // namespace wavemeter::tools
