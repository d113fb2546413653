#include "exporter/cli/record/record.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <random>
#include <set>

#include "base/text.h"
#include "collector/node/collector.h"
#include "config/event_selection.h"
#include "exporter/cli/common/meter.h"
#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/record/energy_log.h"
#include "exporter/cli/record/recorder.h"
#include "exporter/cli/stat/stat_plan.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;
using recording::Entry;

// Kernels' costs are told apart by how their mix differs between windows. A job's rhythm may fit any one length, so
// each write also ends a window, at a random moment.
constexpr Duration kWindow = 67ms;
constexpr Duration kMeanWritePeriod = 120ms;
constexpr Duration kShortKernel = 500us;
constexpr Duration kLookPeriod = 1s;

void say(std::string_view text) { std::fputs(fmt::format("{}\n", printable(text)).c_str(), stderr); }

Result<config::Settings> own_settings(config::Settings settings, const RecordOptions& options) {
  if (!settings.collector.ebpf) return fail("record reads tenants' queues, which collector.ebpf has turned off");
  std::vector<std::string>& events = settings.counters.events;
  if (!options.events.empty()) events.clear();
  for (const std::string& text : options.events) {
    const auto specs = parse_event_specs(text, settings.counters.custom);
    if (!specs) return Failure(specs.error());
    for (const EventSpec& spec : *specs) {
      if (spec.filter != pm4::Location()) return fail("-e {}: record counts all units; stat can count some", spec.text);
      events.push_back(spec.name);
    }
  }
  // It tells when a read index moves.
  if (std::ranges::count(events, "sq_waves") == 0) events.emplace_back("sq_waves");
  settings.counters.window = settings.counters.window.value_or(kWindow);
  settings.counters.dimensions = settings.workloads.dimensions = {};
  settings.collector.podresources = false;
  return settings;
}

// A short recording of a busy GPU cannot learn it. The setting is one for all boards.
config::Settings with_daemons_idle_power(config::Settings settings, const status::NodeView& daemon) {
  const auto differ = [](const status::GpuView& left, const status::GpuView& right) {
    return left.model != right.model;
  };
  if (std::ranges::adjacent_find(daemon.gpus, differ) != daemon.gpus.end()) return settings;
  for (const status::GpuView& gpu : daemon.gpus) {
    if (!settings.energy.idle_watts) settings.energy.idle_watts = gpu.sensors.idle_watts;
  }
  return settings;
}

Result<> check_gpus(const status::NodeView& view) {
  if (std::ranges::any_of(view.gpus, &status::GpuView::kfd_id)) return {};
  return fail("there is no GPU that ROCm can use; \"wavemeter doctor\" says why");
}

// Writes a recorder's entries, and those that come of snapshots.
class Scribe {
 public:
  Scribe(recording::Writer writer, recording::Recorder& recorder, const Snapshot& start)
      : writer_(std::move(writer)), recorder_(recorder), energy_(start) {}

  void add(Entry entry) { entries_.push_back(std::move(entry)); }

  void look(const Snapshot& snapshot) {
    energy_.add_new(snapshot, recorder_, entries_);
    const status::NodeView view = status::view_of(snapshot, "", status::Audience::kLocal);
    for (const char* collector : {"activity", "ebpf"}) quote(view.status_of(collector, {}));
    for (const Device& device : snapshot.devices) {
      const status::GpuView* gpu = view.find(status::device_name(device.gpu, device.partition));
      if (gpu == nullptr || !recorder_.id_of(device.id)) continue;
      quote(why_not_counting(view, *gpu));
      for (const auto& [event, reason] : gpu->skipped) note_missing(event, reason);
      for (const status::EventView& event : gpu->events) {
        if (event.stuck) note_missing(event.name, "stuck");
      }
    }
  }

  // The recorder's come first, since the others refer to them.
  Result<> write(std::vector<Entry> recorded) {
    std::ranges::move(std::exchange(entries_, {}), std::back_inserter(recorded));
    for (const Entry& entry : recorded) kernels_ += std::holds_alternative<recording::Kernel>(entry) ? 1 : 0;
    return writer_.append(recorded);
  }

  std::string summary(const std::string& path) const {
    return fmt::format("Wrote {} kernel{} to {} ({} bytes).", with_separators(kernels_), kernels_ == 1 ? "" : "s", path,
                       with_separators(writer_.bytes()));
  }

 private:
  void quote(const SourceStatus* status) {
    if (status == nullptr || status->up || (is_resting(*status) && status->reason != "paused")) return;
    if (noted_.size() == recording::kMostNotes || !noted_.emplace(status->gpu + status->reason).second) return;
    const std::string text = fmt::format("{}{}{} {}", status->gpu, status->gpu.empty() ? "" : ": ",
                                         sentence(status->detail), status->remedy);
    say(text);
    add(recording::Note{text});
  }

  void note_missing(const std::string& event, const std::string& reason) {
    if (missing_.insert(event).second) add(recording::Missing{event, reason});
  }

  recording::Writer writer_;
  recording::Recorder& recorder_;
  recording::EnergyLog energy_;
  std::vector<Entry> entries_;
  std::set<std::string> noted_;
  std::set<std::string> missing_;
  uint64_t kernels_ = 0;
};

// Then it makes no difference to the mix where a window ends.
bool has_only_short_kernels(const Entry& entry) {
  const auto* window = std::get_if<recording::Window>(&entry);
  return window != nullptr && std::ranges::all_of(window->kernels, [](const recording::Row& row) {
           return row.seconds[recording::kAtCompletion] <= row.launches * to_seconds(kShortKernel);
         });
}

Result<> record_until_end(Subject& subject, node::Collector& collector, recording::Recorder& recorder, Scribe& scribe) {
  std::minstd_rand random;
  std::uniform_int_distribution<Duration::rep> pause(kMeanWritePeriod.count() / 2, 3 * kMeanWritePeriod.count() / 2);
  bool cuts = true;
  for (TimePoint next_look; !subject.wait(Clock::now() + Duration(pause(random)));) {
    if (cuts) collector.flush();
    const TimePoint now = Clock::now();
    if (now >= next_look) {
      scribe.look(*collector.snapshot());
      next_look = now + kLookPeriod;
    }
    std::vector<Entry> due = recorder.take_due(now);
    cuts = due.empty() || !std::ranges::all_of(due, has_only_short_kernels);
    if (auto written = scribe.write(std::move(due)); !written) return written;
  }
  const TimePoint end = Clock::now();
  collector.flush_with_energy();
  recorder.stop();
  scribe.look(*collector.snapshot());
  scribe.add(recording::End{recorder.seconds_at(end)});
  return scribe.write(recorder.take_all(Clock::now()));
}

}  // namespace

Result<int> run_record(const RecordOptions& options, const config::Settings& given) {
  Signals signals;
  Subject subject(options.subject, signals);
  const auto settings = subject.check().and_then([&] { return own_settings(given, options); });
  if (!settings) return Failure(settings.error());
  const auto gpu = resolve_gpu(settings->path, options.gpu);
  if (!gpu) return Failure(gpu.error());

  const auto family = subject.family();
  const auto recorder = std::make_shared<recording::Recorder>(
      *settings, *gpu, [family](int32_t pid) { return family == nullptr || family->has(pid); });
  auto meter = std::make_unique<Meter>(*gpu);
  const Watch watch{.family = family, .window_observer = recorder, .queue_observer = recorder};
  auto writer = meter->find_daemon(settings->path)
                    .and_then([&](bool found) { return found ? meter->view("") : status::NodeView(); })
                    .and_then([&](const status::NodeView& daemon) {
                      return meter->start_collector(with_daemons_idle_power(*settings, daemon), signals, watch);
                    })
                    .and_then([&] { return meter->fresh_view_with_energy(""); })
                    .and_then(check_gpus)
                    .and_then([&] { return recording::Writer::create(options.output); });
  if (!writer) return Failure(writer.error());
  recorder->start(Clock::now());
  Scribe scribe(std::move(*writer), *recorder, *meter->collector()->snapshot());
  Result<> recorded = scribe.write({recording::Run{subject.describe(), static_cast<uint64_t>(std::time(nullptr))}});
  if (!recorded) return Failure(recorded.error());

  say(fmt::format("Recording {} to {}.", subject.describe(), options.output));
  if (const auto started = subject.start(); !started) {
    print_error(started.error());
    return started.error().code == ENOENT ? 127 : 126;
  }
  recorded = record_until_end(subject, *meter->collector(), *recorder, scribe);
  meter.reset();
  if (recorded) {
    say(scribe.summary(options.output));
    return subject.finish();
  }
  // The command's work matters more than its recording.
  print_error(recorded.error());
  if (!options.subject.command.empty()) subject.wait(TimePoint::max());
  return std::max(1, subject.finish());
}

}  // namespace wavemeter::cli
