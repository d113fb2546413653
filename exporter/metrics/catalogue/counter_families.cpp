#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/event_series.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

using counters::DeviceCounters;
using counters::EventTotals;

template <typename Write>
void for_each_device(const Scrape& scrape, const Write& write) {
  for (const DeviceCounters& device : scrape.snapshot().counters.devices) write(device, *scrape.device(device.device));
}

template <typename Write>
void for_each_event(const Scrape& scrape, const Write& write) {
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    for (const EventTotals& totals : device.events) write(totals, Labels(labels).add("event", totals.event.name));
  });
}

void write_counts(const Scrape& scrape, Writer& out) {
  EventSeries series;
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    for (const EventTotals& totals : device.events) {
      if (totals.published) series.add(totals.counts, labels);
    }
  });
  series.write(out);
}

bool was_read(const EventTotals& totals) { return totals.counts.layout || totals.stuck || totals.dropped > 0; }

template <std::map<std::string_view, uint64_t> DeviceCounters::* kCounts>
void write_by_reason(const Scrape& scrape, Writer& out) {
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    for (const auto& [reason, count] : device.*kCounts) out.sample(count, labels, Labels("reason", reason));
  });
}

template <auto kField>
void write_if_planned(const Scrape& scrape, Writer& out) {
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    if (!device.events.empty()) out.sample(device.*kField, labels);
  });
}

template <Duration counters::BusyTotals::* kField>
void write_busy(const Scrape& scrape, Writer& out) {
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    if (device.busy.measured > Duration::zero()) out.sample(device.busy.*kField, labels);
  });
}

void write_last_read(const Scrape& scrape, Writer& out) {
  const Duration offset = std::chrono::system_clock::now().time_since_epoch() - Clock::now().time_since_epoch();
  for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
    if (!device.last_read) return;
    out.sample(std::chrono::round<std::chrono::milliseconds>(device.last_read->time_since_epoch() + offset), labels);
  });
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_<event>_total", Type::kCounter, "", "device dimensions", "The hardware event <event>, as counted."},
     write_counts},
    {{"amdgpu_event_seconds_total", Type::kCounter, "seconds", "device event",
      "How long the event was counted. Divide by its rate where events rotate or windows are lost."},
     [](const Scrape& scrape, Writer& out) {
       for_each_event(scrape, [&](const EventTotals& totals, const Labels& labels) {
         if (was_read(totals)) out.sample(totals.counted, labels);
       });
     }},
    {{"amdgpu_event_info", Type::kInfo, "", "device event block id source",
      "The block and id that are selected for the event, and where the id comes from."},
     [](const Scrape& scrape, Writer& out) {
       for_each_event(scrape, [&](const EventTotals& totals, const Labels& labels) {
         const pm4::Event& event = totals.event;
         out.sample(1, labels, Labels("block", event.block).add("id", event.id).add("source", event.source));
       });
     }},
    {{"amdgpu_event_stuck", Type::kGauge, "", "device event",
      "1 while the event stays at zero under load, or needs a clock that is gated. It then has no other series, and "
      "its seconds stand still."},
     [](const Scrape& scrape, Writer& out) {
       for_each_event(scrape, [&](const EventTotals& totals, const Labels& labels) {
         if (was_read(totals)) out.sample(totals.stuck, labels);
       });
     }},
    {{"amdgpu_event_skipped", Type::kGauge, "", "device event reason",
      "1 for an event that was asked for and is not counted here: not_on_target, no_profiler_ioctl, older_queues or "
      "clock_gated."},
     [](const Scrape& scrape, Writer& out) {
       for_each_device(scrape, [&](const DeviceCounters& device, const Labels& labels) {
         for (const counters::SkippedEvent& event : device.skipped) {
           out.sample(1, labels, Labels("event", event.name).add("reason", event.reason));
         }
       });
     }},
    {{"amdgpu_event_dropped_windows_total", Type::kCounter, "", "device event",
      "Windows left out because a 32-bit cell reached its ceiling."},
     [](const Scrape& scrape, Writer& out) {
       for_each_event(scrape, [&](const EventTotals& totals, const Labels& labels) {
         if (was_read(totals)) out.sample(totals.dropped, labels);
       });
     }},
    {{"amdgpu_busy_seconds_total", Type::kCounter, "seconds", "device",
      "Time in which the device was busy: the firmware's figure, within the bounds that the counted cycles set."},
     write_busy<&counters::BusyTotals::busy>},
    {{"amdgpu_busy_measured_seconds_total", Type::kCounter, "seconds", "device",
      "Time for which it was known whether the device was busy."},
     write_busy<&counters::BusyTotals::measured>},
    {{"wavemeter_counters_window_seconds", Type::kGauge, "seconds", "device", "The time between reads."},
     write_if_planned<&DeviceCounters::window>},
    {{"wavemeter_counters_passes", Type::kGauge, "", "device", "Groups of events that take turns; 1 if all fit."},
     write_if_planned<&DeviceCounters::passes>},
    {{"wavemeter_counters_windows_total", Type::kCounter, "", "device", "Windows read and kept."},
     write_if_planned<&DeviceCounters::windows>},
    {{"wavemeter_counters_dropped_windows_total", Type::kCounter, "", "device reason",
      "Windows lost for all events: to a fault, a reset of the counters, other_profiler or gfxoff."},
     write_by_reason<&DeviceCounters::dropped_windows>},
    {{"wavemeter_counters_restarts_total", Type::kCounter, "", "device reason",
      "Times that the counters were started from zero: before a 32-bit cell's ceiling, or after gfxoff wiped them."},
     write_by_reason<&DeviceCounters::restarts>},
    {{"wavemeter_counters_faults_total", Type::kCounter, "", "device reason",
      "Times that counting failed or was refused."},
     write_by_reason<&DeviceCounters::faults>},
    {{"wavemeter_counters_last_read_timestamp_seconds", Type::kGauge, "seconds", "device",
      "When the last good window ended, in Unix time."},
     write_last_read},
    {{"wavemeter_sampler_starts_total", Type::kCounter, "", "", "Times that the sampler was started."},
     [](const Scrape& scrape, Writer& out) { out.sample(scrape.snapshot().counters.sampler_starts); }},
    {{"wavemeter_sampler_failures_total", Type::kCounter, "", "reason",
      "Times that the sampler died, stopped answering or could not start."},
     [](const Scrape& scrape, Writer& out) {
       for (const auto& [reason, count] : scrape.snapshot().counters.sampler_failures) {
         out.sample(count, Labels("reason", reason));
       }
     }},
};

}  // namespace

Section counter_families() {
  return {
      .title = "Counters",
      .introduction = "Counts are never scaled up. See [counters](counters.md) for windows, rotation and stuck events.",
      .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
