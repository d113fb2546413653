#include "exporter/cli/stat/stat.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>
#include <thread>

#include "base/text.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/stat/stat_setup.h"
#include "exporter/cli/stat/use_tally.h"

namespace wavemeter::cli {
namespace {

using status::GpuView;
using status::NodeView;
using std::chrono::milliseconds;

// Short-lived processes must be seen before their accounts make room for others.
constexpr Duration kLookPeriod = std::chrono::seconds(2);
constexpr Duration kEnergyPatience = milliseconds(2500);
constexpr Duration kEnergyLookPeriod = milliseconds(200);
constexpr std::string_view kNotBorrowed =
    "The job was gone before the counters could be borrowed, or another wavemeter command had them.";

// Why some values are missing.
std::set<std::string> notes_on_gaps(const NodeView& view, const StatSetup& plan, const UseTally& use) {
  std::set<std::string> notes;
  const auto quote = [&](const GpuView& gpu, const SourceStatus* cause) {
    if (cause == nullptr || (cause->up && cause->remedy.empty())) return;
    notes.insert(fmt::format("{}: {} {}", gpu.name(), sentence(cause->detail), cause->remedy));
  };
  for (const StatCounter& counter : plan.counters) {
    const GpuView* gpu = view.find(counter.gpu);
    if (gpu == nullptr) continue;
    const status::EventView* event = gpu->find(counter.event);
    const SourceStatus* cause = gpu->counting ? nullptr : why_not_counting(view, *gpu);
    const bool stands_by = cause != nullptr && cause->reason == "standby";
    if (stands_by && use.has_seen(counter.gpu)) notes.insert(fmt::format("{}: {}", counter.gpu, kNotBorrowed));
    if (stands_by) continue;
    quote(*gpu, cause);
    if (event == nullptr || !event->counts) quote(*gpu, view.status_of("profiler_ioctl", *gpu));
    if (event != nullptr && event->stuck) quote(*gpu, view.status_of("power_state", *gpu));
  }
  return notes;
}

// Why they may be less than exact.
std::set<std::string> notes_on_shares(const NodeView& view, const StatTally& tally, bool shares) {
  std::set<std::string> notes;
  if (shares && !tally.saw_process()) notes.insert("None of these processes was seen on a GPU.");
  if (const double ratio = tally.estimated_seconds() / tally.active_seconds(); ratio >= 0.005) {
    notes.insert(fmt::format("Shares are estimates for {:.0f}% of the active time: others used the GPU, or may have.",
                             100 * ratio));
    if (view.opaque_queues > 0) {
      notes.insert(
          "Some queues cannot be watched, so their owners may get shares even while idle. \"wavemeter doctor\" says "
          "why.");
    }
  }
  return notes;
}

// Counts until the subject ends, and writes the results.
class Run {
 public:
  Run(const StatOptions& options, const StatRequest& request, Meter& meter, Subject& subject, StatSetup plan,
      std::FILE* out)
      : options_(options),
        request_(request),
        meter_(meter),
        subject_(subject),
        plan_(std::move(plan)),
        tally_(plan_.counters, subject.family(), plan_.start),
        use_(subject.family(), plan_.start),
        out_(out) {}

  Result<> count() {
    const Duration period = options_.interval_ms != 0 ? milliseconds(options_.interval_ms) : kLookPeriod;
    const TimePoint limit = options_.timeout_ms != 0 ? began_ + milliseconds(options_.timeout_ms) : TimePoint::max();
    for (uint32_t round = 1;; ++round) {
      // Keeps to the grid, and skips what a slow read has missed.
      const TimePoint next = began_ + ((Clock::now() - began_) / period + 1) * period;
      const bool ended = subject_.wait(std::min(next, limit));
      const bool last = ended || next >= limit || round == options_.interval_count;
      const double elapsed = to_seconds(Clock::now() - began_);
      const bool prints = last || options_.interval_ms != 0;
      const auto view = prints ? fresh_view() : meter_.view(plan_.query);
      if (!view) return Failure(view.error());
      tally_.add(*view);
      use_.add(*view);
      if (!prints) continue;
      if (ended && has_gone()) await_energy();
      if (auto written = write(report(*view, elapsed, last)); !written || last) return written;
    }
  }

 private:
  Result<NodeView> fresh_view() {
    return request_.needs_energy() ? meter_.fresh_view_with_energy(plan_.query) : meter_.fresh_view(plan_.query);
  }

  // Whether what has ended is what was counted, and not a command that only set the time.
  bool has_gone() const { return subject_.family() && options_.subject.pids.empty(); }

  void await_energy() {
    const TimePoint deadline = Clock::now() + kEnergyPatience;
    while (request_.needs_energy() && use_.awaits_energy() && Clock::now() < deadline) {
      std::this_thread::sleep_for(kEnergyLookPeriod);
      if (const auto view = fresh_view()) use_.add_late_energy(*view);
    }
  }

  std::string figures_of(const NodeView& view, std::optional<double> interval_end) {
    std::string text;
    for (const GpuView& gpu : view.gpus) {
      const TimePoint counted_from = meter_.first_counted(gpu.gpu).value_or(TimePoint());
      figures::Work work = use_.take(gpu.name(), to_seconds(counted_from.time_since_epoch()));
      if (!request_.shows_figures || !use_.has_seen(gpu.name())) continue;
      tally_.add_rates(gpu.name(), work);
      if (!request_.choice.empty()) uncertain_ratio_ = std::max(uncertain_ratio_, work.uncertain_ratio);
      const std::string lines =
          format_figures(gpu.name(), figures::assess(work), request_.choice, options_.format, interval_end);
      text += options_.format.is_table() && !interval_end && !text.empty() && !lines.empty() ? "\n" + lines : lines;
    }
    return text;
  }

  // Those that were left to the daemon because the subject kept off them.
  std::set<std::string> unused_gpus(const NodeView& view) const {
    std::set<std::string> unused;
    for (const GpuView& gpu : view.gpus) {
      const SourceStatus* cause = why_not_counting(view, gpu);
      if (cause != nullptr && cause->reason == "standby" && !use_.has_seen(gpu.name())) unused.insert(gpu.name());
    }
    return unused;
  }

  std::string report(const NodeView& view, double elapsed, bool last) {
    const bool intervals = options_.interval_ms != 0;
    const auto interval_end = intervals ? std::optional(elapsed) : std::nullopt;
    const std::string figures = figures_of(view, interval_end);
    std::string text = format_rows(tally_.take(unused_gpus(view)), options_.format, interval_end);
    text += options_.format.is_table() && !intervals && !text.empty() && !figures.empty() ? "\n" + figures : figures;
    if (!options_.format.is_table() || !last) return text;
    if (!intervals) {
      text = fmt::format("\n GPU counter stats for {}:\n\n{}\n {:.3f} seconds time elapsed\n\n", subject_.describe(),
                         text, elapsed);
    }
    std::set<std::string> notes = notes_on_gaps(view, plan_, use_);
    notes.merge(notes_on_shares(view, tally_, subject_.family() != nullptr));
    for (const std::string& note : notes) text += wrap(" ", note, 80);
    if (uncertain_ratio_ >= 0.005) {
      text += fmt::format(" Up to {:.0f}% of the counts behind these figures may be a neighbour's.\n",
                          100 * uncertain_ratio_);
    }
    return text;
  }

  Result<> write(const std::string& text) {
    if (std::fputs(text.c_str(), out_) < 0 || std::fflush(out_) != 0) return fail_errno("writing the results", errno);
    return {};
  }

  const StatOptions& options_;
  const StatRequest& request_;
  Meter& meter_;
  Subject& subject_;
  StatSetup plan_;
  StatTally tally_;
  UseTally use_;
  std::FILE* out_;
  double uncertain_ratio_ = 0;  // of the counts behind figures
  TimePoint began_ = Clock::now();
};

}  // namespace

Result<int> run_stat(const StatOptions& options, const config::Settings& settings) {
  Signals signals;
  Subject subject(options.subject, signals);
  const auto request = subject.check().and_then([&] { return parse_request(options, settings, subject.family()); });
  if (!request) return Failure(request.error());
  const auto gpu = resolve_gpu(settings.path, options.gpu);
  if (!gpu) return Failure(gpu.error());

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(nullptr, std::fclose);
  std::FILE* out = options.output == "-" ? stdout : stderr;
  if (!options.output.empty() && options.output != "-") {
    file.reset(out = std::fopen(options.output.c_str(), options.append ? "ae" : "we"));
    if (!file) return fail_errno(options.output, errno);
  }

  auto meter = std::make_unique<Meter>(*gpu);
  auto plan = set_up(*meter, *request, settings, signals);
  if (!plan) return Failure(plan.error());
  if (options.verbosity > 0) fmt::print(stderr, "{}", describe_setup(*meter, *plan, settings, options.verbosity));
  if (const auto started = subject.start(); !started) {
    print_error(started.error());
    return started.error().code == ENOENT ? 127 : 126;
  }
  const auto counted = Run(options, *request, *meter, subject, std::move(*plan), out).count();
  meter.reset();
  if (counted) return subject.finish();
  const bool reader_left = counted.error().code == EPIPE;

  // The command's work matters more than its counts.
  if (!reader_left) print_error(counted.error());
  if (!options.subject.command.empty()) subject.wait(TimePoint::max());
  return std::max(reader_left ? 0 : 1, subject.finish());
}

}  // namespace wavemeter::cli
