#include "exporter/cli/stat/stat.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>

#include "base/text.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/stat/stat_subject.h"

namespace wavemeter::cli {
namespace {

using status::GpuView;
using status::NodeView;
using std::chrono::milliseconds;

// Short-lived processes must be seen before their accounts make room for others.
constexpr Duration kLookPeriod = std::chrono::seconds(2);

struct Request {
  std::vector<EventSpec> specs;
  std::optional<pm4::Dimension> per;
  bool shares = false;
};

Result<Request> parse_request(const StatOptions& options, const config::Settings& settings, bool shares) {
  Request request{.shares = shares};
  for (const std::string& text : options.events.empty() ? settings.counters.events : options.events) {
    const auto specs = parse_event_specs(text, settings.counters.custom);
    if (!specs) return Failure(specs.error());
    request.specs.insert(request.specs.end(), specs->begin(), specs->end());
  }
  if (options.per.empty()) return request;
  const auto per = parse_dimension(options.per);
  if (!per) return fail("--per: {}", per.error().message);
  request.per = *per;
  return request;
}

struct Plan {
  std::vector<StatCounter> counters;
  std::string query;
  NodeView start;
};

// Plans for the GPUs that the meter shows, and takes the view from which they count.
Result<Plan> make_plan(Meter& meter, const Request& request, const config::Settings& settings) {
  auto counters = meter.view("").and_then(
      [&](const NodeView& view) { return plan_counters(view, request.specs, request.per, settings.counters.custom); });
  if (!counters) return Failure(counters.error());
  std::set<std::string> events;
  for (const StatCounter& counter : *counters) events.insert(counter.event);
  std::string query = fmt::format("events={}{}", fmt::join(events, ","), request.shares ? "&shares=cells" : "");
  return meter.fresh_view(query).map([&](NodeView start) { return Plan{*counters, query, std::move(start)}; });
}

// Whether the daemon already counts this all the time, and in enough detail.
bool is_covered(const StatCounter& counter, const NodeView& view, bool shares) {
  if (!counter.supported) return true;
  const GpuView* gpu = view.find(counter.gpu);
  if (gpu == nullptr || !gpu->counting || gpu->passes > 1) return false;
  const status::EventView* event = gpu->find(counter.event);
  if (event == nullptr || !event->counts || !counter.can_use(*event->counts)) return false;
  if (!shares || counter.can_use({})) return true;
  return std::ranges::any_of(gpu->workloads, [&](const status::WorkloadView& workload) {
    return std::ranges::any_of(workload.usage.counts, [&](const status::Counts& share) {
      return share.event == counter.event && counter.can_use(share);
    });
  });
}

config::Settings own_settings(config::Settings settings, const Request& request) {
  settings.collector.sensors = settings.collector.podresources = false;
  settings.counters.events.clear();
  settings.counters.dimensions = kEveryDimension;
  settings.workloads = {.dimensions = {}};
  for (const EventSpec& spec : request.specs) {
    settings.counters.events.push_back(spec.name);
    for (const pm4::Dimension dimension : pm4::kDimensions) {
      if (spec.filter.has(dimension) || dimension <= request.per) settings.workloads.dimensions.insert(dimension);
    }
  }
  return settings;
}

Result<> check_counting(const NodeView& view) {
  if (std::ranges::any_of(view.gpus, &GpuView::counting)) return {};
  const SourceStatus* cause = view.gpus.empty() ? view.status_of("devices", {}) : why_not_counting(view, view.gpus[0]);
  if (cause == nullptr) return fail("no GPU can be counted; \"wavemeter doctor\" says why");
  return fail("no GPU can be counted ({}): {} {}", cause->reason, sentence(cause->detail), cause->remedy);
}

Result<Plan> prepare(Meter& meter, const Request& request, const config::Settings& settings, Signals& signals) {
  const auto has_daemon = meter.find_daemon(settings.path);
  if (!has_daemon) return Failure(has_daemon.error());
  if (*has_daemon && meter.view("").and_then(check_counting)) {
    auto plan = make_plan(meter, request, settings);
    const auto covered = [&](const StatCounter& each) { return is_covered(each, plan->start, request.shares); };
    if (!plan || std::ranges::all_of(plan->counters, covered)) return plan;
  }
  return meter.start_collector(own_settings(settings, request), signals)
      .and_then([&] { return meter.view(""); })
      .and_then(check_counting)
      .and_then([&] { return make_plan(meter, request, settings); });
}

// Why some values are missing or less than exact.
std::set<std::string> notes_on(const NodeView& view, const Plan& plan, const StatTally& tally, bool shares) {
  std::set<std::string> notes;
  const auto quote = [&](const GpuView& gpu, const SourceStatus* cause) {
    if (cause == nullptr || (cause->up && cause->remedy.empty())) return;
    notes.insert(fmt::format("{}: {} {}", gpu.name(), sentence(cause->detail), cause->remedy));
  };
  for (const StatCounter& counter : plan.counters) {
    const GpuView* gpu = view.find(counter.gpu);
    if (gpu == nullptr) continue;
    const status::EventView* event = gpu->find(counter.event);
    if (!gpu->counting) quote(*gpu, why_not_counting(view, *gpu));
    if (event == nullptr || !event->counts) quote(*gpu, view.status_of("profiler_ioctl", *gpu));
    if (event != nullptr && event->stuck) quote(*gpu, view.status_of("power_state", *gpu));
  }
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
  Run(const StatOptions& options, Meter& meter, StatSubject& subject, Plan plan, std::FILE* out)
      : options_(options),
        meter_(meter),
        subject_(subject),
        plan_(std::move(plan)),
        tally_(plan_.counters, subject.roots(), plan_.start),
        out_(out) {}

  Result<> count() {
    const Duration period = options_.interval_ms != 0 ? milliseconds(options_.interval_ms) : kLookPeriod;
    const TimePoint limit = options_.timeout_ms != 0 ? began_ + milliseconds(options_.timeout_ms) : TimePoint::max();
    for (uint32_t round = 1;; ++round) {
      // Keeps to the grid, and skips what a slow read has missed.
      const TimePoint next = began_ + ((Clock::now() - began_) / period + 1) * period;
      const bool last = subject_.wait(std::min(next, limit)) || next >= limit || round == options_.interval_count;
      const double elapsed = to_seconds(Clock::now() - began_);
      const bool prints = last || options_.interval_ms != 0;
      const auto view = prints ? meter_.fresh_view(plan_.query) : meter_.view(plan_.query);
      if (!view) return Failure(view.error());
      tally_.add(*view);
      if (!prints) continue;
      if (auto written = write(report(*view, elapsed, last)); !written || last) return written;
    }
  }

 private:
  std::string report(const NodeView& view, double elapsed, bool last) {
    const bool intervals = options_.interval_ms != 0;
    std::string text = format_rows(tally_.take(), options_.format, intervals ? std::optional(elapsed) : std::nullopt);
    if (!options_.format.is_table() || !last) return text;
    if (!intervals) {
      text = fmt::format("\n GPU counter stats for {}:\n\n{}\n {:.3f} seconds time elapsed\n\n", subject_.describe(),
                         text, elapsed);
    }
    for (const std::string& note : notes_on(view, plan_, tally_, !subject_.roots().empty()))
      text += wrap(" ", note, 80);
    return text;
  }

  Result<> write(const std::string& text) {
    if (std::fputs(text.c_str(), out_) < 0 || std::fflush(out_) != 0) return fail_errno("writing the results", errno);
    return {};
  }

  const StatOptions& options_;
  Meter& meter_;
  StatSubject& subject_;
  Plan plan_;
  StatTally tally_;
  std::FILE* out_;
  TimePoint began_ = Clock::now();
};

}  // namespace

Result<int> run_stat(const StatOptions& options, const config::Settings& settings) {
  Signals signals;
  StatSubject subject(options, signals);
  const auto request =
      subject.check().and_then([&] { return parse_request(options, settings, !subject.roots().empty()); });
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
  auto plan = prepare(*meter, *request, settings, signals);
  if (!plan) return Failure(plan.error());
  if (const auto started = subject.start(); !started) {
    print_error(started.error());
    return started.error().code == ENOENT ? 127 : 126;
  }
  const auto counted = Run(options, *meter, subject, std::move(*plan), out).count();
  meter.reset();
  if (counted) return subject.finish();
  const bool reader_left = counted.error().code == EPIPE;

  // The command's work matters more than its counts.
  if (!reader_left) print_error(counted.error());
  if (!options.command.empty()) subject.wait(TimePoint::max());
  return std::max(reader_left ? 0 : 1, subject.finish());
}

}  // namespace wavemeter::cli
