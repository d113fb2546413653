#include "exporter/cli/doctor/self_test_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>

#include "collector/node/collector.h"
#include "collector/sources/devices/discovery.h"
#include "exporter/cli/doctor/self_test_checks.h"
#include "exporter/cli/doctor/selftest/protocol.h"
#include "exporter/cli/doctor/silicon_checks.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;

// Sensors are read once a second, so the last reading is of a clock that has had a second to rise.
constexpr double kKernelSeconds = 2;
// Reads that a busy host makes late distort the counted clock. A wrong count is wrong every time.
constexpr int kMostCountedRuns = 3;
constexpr double kShortKernelSeconds = 0.5;
// A 32-bit count of busy cycles is full after 2.6 s at the slowest clock that RDNA4 is pinned to.
constexpr double kSaturatingSeconds = 3;
constexpr double kProbeSeconds = 0.1;
constexpr double kReadKernelSeconds = 0.25;
constexpr int kBriefKernels = 4;
constexpr uint64_t kFirstWaves = 4096;
constexpr Duration kWindow = 100ms;
constexpr Duration kRampTime = 500ms;
constexpr Duration kQuietTime = 300ms;
constexpr Duration kRestTime = 1s;
constexpr Duration kPollPeriod = 20ms;
constexpr Duration kAnswerPatience = 40s;

double waves_for(const KernelRun& like, double seconds) {
  return static_cast<double>(like.waves) * seconds / like.seconds;
}

// One GPU under test. It has a runner until something fails.
struct Subject {
  std::string gpu;
  std::unique_ptr<KernelRunner> runner;
  bool waiting = true;
  KernelRun last;
  Trial trial;
  bool has_trial = false;
  std::unique_ptr<counters::RawCounters> raw;
  std::optional<RawTrial> raw_trial;
  std::string failure;

  void give_up(std::string cause) {
    failure = std::move(cause);
    runner.reset();
    raw_trial.reset();
  }

  // These two give up where the counters fail.
  void start_raw() {
    if (const auto started = raw->start(); !started) give_up(started.error().message);
  }
  void read_raw(counters::RawReading& out) {
    auto reading = raw->read();
    if (!reading) return give_up(reading.error().message);
    out = std::move(*reading);
  }

  void follow_raw_load() {
    counters::RawReading reading;
    read_raw(reading);
    if (!raw_trial) return;
    if (reading.selects != protocol::Selects::kCleared) return raw_trial->loaded.push_back(std::move(reading));
    // GFXOFF came before the kernel did.
    if (raw_trial->loaded.empty()) start_raw();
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
      subject.trial.pid = subject.runner->pid();
    } else {
      subject.give_up(runner.error().message);
    }
  }

  // Grows the kernel until its time can be trusted. GPUs differ a hundredfold, and no first try may run long.
  void calibrate() {
    await();
    const auto next_size = [](const Subject& subject) -> uint64_t {
      const KernelRun& last = subject.last;
      if (last.seconds >= kProbeSeconds || last.waves >= selftest::kMostWaves) return 0;
      return std::max(kFirstWaves, last.waves * 4);
    };
    while (launch(next_size)) await();
  }

  // Returns the view after the kernel.
  status::NodeView run_counted() {
    for (int run = 0; run < kMostCountedRuns; ++run) {
      const auto size = [&](const Subject& subject) {
        return run == 0 || clock_disagrees(subject.trial) ? waves_for(subject.last, kKernelSeconds) : 0;
      };
      if (!launch(size)) break;
      for (Subject& subject : subjects_) {
        if (subject.waiting) subject.trial.during.clear();
      }
      const TimePoint ramped = Clock::now() + kRampTime;
      await([&] {
        if (Clock::now() >= ramped) look_while_running();
      });
      for (Subject& subject : subjects_) subject.trial.run = subject.last;
    }
    return fresh_view();
  }

  void run_exactly_counted(config::Settings settings) {
    settings.counters.events = {"grbm_count", "grbm_busy", "sq_waves"};
    meter_.reconfigure(settings);
    record(fresh_view(), [](Trial& trial, const status::GpuView& gpu) { trial.quiet = gpu; });
    signals_.sleep(kQuietTime);
    record(fresh_view(), [](Trial& trial, const status::GpuView& gpu) { trial.before = gpu; });
    launch_for(kShortKernelSeconds);
    await();
    record(fresh_view(), [](Trial& trial, const status::GpuView& gpu) { trial.after = gpu; });
    for (Subject& subject : subjects_) {
      subject.trial.waves = subject.last.waves;
      subject.has_trial = subject.runner != nullptr;
    }
  }

  void run_packets(config::Settings settings) {
    if (!reads_queues()) return;
    for (Subject& subject : subjects_) subject.trial.packets.emplace();
    const auto brief = [](const Subject&) { return kFirstWaves; };
    const auto lasting = [](const Subject& subject) { return waves_for(subject.trial.run, kReadKernelSeconds); };
    count_packets(&PacketTrial::live, lasting, 1);
    count_packets(&PacketTrial::retired, brief, kBriefKernels);
    // The collector forgets what the probe told it, and has to search.
    for (const bool ebpf : {false, true}) {
      settings.collector.ebpf = ebpf;
      meter_.reconfigure(settings);
      const TimePoint deadline = Clock::now() + kAnswerPatience;
      while (has_indices_hook() != ebpf && Clock::now() < deadline && signals_.sleep(kPollPeriod)) {
      }
    }
    count_packets(&PacketTrial::found, lasting, 1);
  }

  void run_uncounted() {
    launch([](const Subject& subject) { return subject.trial.run.waves; });
    await();
    for (Subject& subject : subjects_) {
      if (subject.runner) subject.trial.uncounted = subject.last;
    }
  }

  void run_raw(const config::Settings& settings) {
    for (const Device& device : devices::discover(settings.path.sysfs).devices) open_raw(device, settings);
    if (std::ranges::none_of(subjects_, [](const Subject& each) { return each.raw_trial.has_value(); })) return;
    signals_.sleep(kRestTime);
    for (Subject& subject : subjects_) {
      if (subject.raw_trial) subject.read_raw(subject.raw_trial->rested);
      if (subject.raw_trial) subject.start_raw();
    }
    launch([](const Subject& subject) { return subject.raw_trial ? waves_for(subject.last, kSaturatingSeconds) : 0; });
    await([&] {
      for (Subject& subject : subjects_) {
        if (subject.raw_trial && subject.waiting) subject.follow_raw_load();
      }
    });
  }

  std::vector<Check> checks() const {
    std::vector<Check> checks;
    for (const Subject& subject : subjects_) {
      if (subject.has_trial) std::ranges::move(check_trial(subject.trial), std::back_inserter(checks));
      if (subject.raw_trial)
        std::ranges::move(check_silicon(*subject.raw_trial, subject.gpu), std::back_inserter(checks));
      if (subject.failure.empty()) continue;
      checks.push_back({"self_test", subject.gpu, Verdict::kFail, "kernel_failed", subject.failure,
                        "See whether other ROCm programs run on this GPU, and look in the kernel's log."});
    }
    return checks;
  }

 private:
  // A meter that has its own collector always has a view.
  status::NodeView fresh_view() { return meter_.fresh_view(kTrialQuery).value_or(status::NodeView()); }

  bool has_indices_hook() {
    const auto snapshot = meter_.collector()->flush();
    return std::ranges::count(snapshot->activity.hooks, "indices", &activity::Hook::source) > 0;
  }

  bool reads_queues() { return has_indices_hook() && meter_.collector()->snapshot()->activity.known_queues > 0; }

  void count_packets(PacketCounts PacketTrial::* counts, const std::function<double(const Subject&)>& size,
                     int kernels) {
    const auto stated_waves = [&] {
      // What is read just after a window ends may fall into the next.
      meter_.collector()->flush();
      const auto snapshot = meter_.collector()->flush();
      std::map<std::string, uint64_t> waves;
      for (const accounting::DeviceTotals& device : snapshot->accounting.devices) {
        waves[status::device_name(device.gpu, device.partition)] = std::llround(device.packets.waves);
      }
      return waves;
    };
    auto before = stated_waves();
    std::map<std::string, uint64_t> launched;
    for (int kernel = 0; kernel < kernels; ++kernel) {
      launch(size);
      await();
      for (const Subject& subject : subjects_) launched[subject.gpu] += subject.last.waves;
    }
    auto after = stated_waves();
    for (Subject& subject : subjects_) {
      std::optional<PacketTrial>& trial = subject.trial.packets;
      if (trial) (*trial).*counts = {launched[subject.gpu], after[subject.gpu] - before[subject.gpu]};
      if (!subject.runner) trial.reset();
    }
  }

  // Only RDNA has 32-bit cells, a perfmon clock that is gated, and GFXOFF.
  void open_raw(const Device& device, const config::Settings& settings) {
    const auto subject = std::ranges::find(subjects_, status::device_name(device.gpu, device.partition), &Subject::gpu);
    if (subject == subjects_.end() || !subject->runner || signals_.stopped_by()) return;
    const pm4::Target* target = pm4::find_target(device.target);
    if (target == nullptr || !target->generation.has_gfxoff) return;
    auto raw = counters::RawCounters::open(device, settings);
    if (!raw) return subject->give_up(raw.error().message);
    subject->raw = std::move(*raw);
    subject->raw_trial = {.has_narrow_cells = target->has_narrow_cells()};
    subject->start_raw();
    if (subject->raw_trial) subject->read_raw(subject->raw_trial->fresh);
  }

  // A size of 0 leaves a GPU out. False if all were.
  bool launch(const std::function<double(const Subject&)>& size) {
    bool any = false;
    for (Subject& subject : subjects_) {
      const double waves = subject.runner && !signals_.stopped_by() ? std::ceil(size(subject)) : 0;
      if (waves <= 0) continue;
      subject.runner->launch(static_cast<uint64_t>(waves));
      any = subject.waiting = true;
    }
    return any;
  }

  void launch_for(double seconds) {
    launch([&](const Subject& subject) { return waves_for(subject.last, seconds); });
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
        subject.give_up("the GPU vanished");
      } else {
        store(subject.trial, *gpu);
      }
    }
  }

  // The view is taken first, so a kernel that has not ended by the poll ran through all of it.
  void look_while_running() {
    const auto view = meter_.view(kTrialQuery);
    for (Subject& subject : subjects_) {
      subject.poll();
      const status::GpuView* gpu = view ? view->find(subject.gpu) : nullptr;
      if (gpu == nullptr || !subject.runner || !subject.waiting) continue;
      auto& during = subject.trial.during;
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
  test.run_exactly_counted(self_test_settings(settings));
  test.run_packets(self_test_settings(settings));
  if (meter.take_counters()) {
    test.run_uncounted();
    test.run_raw(self_test_settings(settings));
  }
  return {std::move(loaded), test.checks()};
}

}  // namespace wavemeter::cli
