#include "collector/health/reasons.h"
#include "collector/node/snapshot.h"
#include "exporter/metrics/catalogue/metric.h"

namespace wavemeter::catalogue {
namespace {

#ifdef __clang__
constexpr std::string_view kCompiler = "clang " __clang_version__;
#else
constexpr std::string_view kCompiler = "gcc " __VERSION__;
#endif

template <uint64_t store::StoreSnapshot::* Figure>
void write_store(const Scrape& scrape, Writer& out) {
  if (const auto& store = scrape.snapshot().store) out.sample((*store).*Figure);
}

constexpr Metric kMetrics[] = {
    {{"amdgpu_healthy", Type::kGauge, "", "gpu",
      "0 while the GPU is sick or has gone, else 1. No series while its sensors are silent and no fault is known."},
     [](const Scrape& scrape, Writer& out) {
       for (const health::GpuHealth& each : scrape.snapshot().health)
         out.sample(each.healthy(), device_labels(each.gpu));
     }},
    {{"amdgpu_health_info", Type::kInfo, "", "gpu reason", "Each reason why the GPU is not healthy, or ok."},
     [](const Scrape& scrape, Writer& out) {
       for (const health::GpuHealth& each : scrape.snapshot().health) {
         if (each.healthy() == true) out.sample(1, device_labels(each.gpu), Labels("reason", "ok"));
         for (const auto& [reason, finding] : each.findings) {
           out.sample(1, device_labels(each.gpu), Labels("reason", explain(reason).word));
         }
       }
     }},
    {{"wavemeter_collector_up", Type::kGauge, "", "collector device",
      "1 while a source of data works, else 0. A source that serves the whole node has no device labels."},
     [](const Scrape& scrape, Writer& out) {
       for (const SourceStatus& status : scrape.snapshot().statuses) {
         out.sample(status.up, Labels("collector", status.collector), device_labels(status.gpu, status.partition));
       }
     }},
    {{"wavemeter_collector_info", Type::kInfo, "", "collector device reason",
      "Why a source is down or limited; ok where nothing is amiss."},
     [](const Scrape& scrape, Writer& out) {
       for (const SourceStatus& status : scrape.snapshot().statuses) {
         out.sample(1, Labels("collector", status.collector), device_labels(status.gpu, status.partition),
                    Labels("reason", status.reason));
       }
     }},
    {{"wavemeter_store_records_total", Type::kCounter, "", "", "Job records written to the store."},
     write_store<&store::StoreSnapshot::written>},
    {{"wavemeter_store_waiting_records", Type::kGauge, "", "", "Job records that wait in memory for the store."},
     write_store<&store::StoreSnapshot::waiting>},
    {{"wavemeter_store_dropped_records_total", Type::kCounter, "", "",
      "Job records that were lost, because 20,000 were already waiting."},
     write_store<&store::StoreSnapshot::dropped>},
    {{"wavemeter_build_info", Type::kInfo, "", "version compiler", "The exporter's version."},
     [](const Scrape&, Writer& out) {
       out.sample(1, Labels("version", WAVEMETER_VERSION).add("compiler", kCompiler));
     }},
    {{"wavemeter_config_last_reload_successful", Type::kGauge, "", "",
      "0 while the configuration file is faulty and older settings stay in force."},
     [](const Scrape& scrape, Writer& out) { out.sample(scrape.snapshot().reload.last_succeeded); }},
    {{"wavemeter_config_last_reload_success_timestamp_seconds", Type::kGauge, "seconds", "",
      "When the settings in force were loaded, in Unix time."},
     [](const Scrape& scrape, Writer& out) { out.sample(scrape.snapshot().reload.last_success.time_since_epoch()); }},
    {{"wavemeter_config_reloads_total", Type::kCounter, "", "result", "Reloads, by success or failure."},
     [](const Scrape& scrape, Writer& out) {
       out.sample(scrape.snapshot().reload.successes, Labels("result", "success"));
       out.sample(scrape.snapshot().reload.failures, Labels("result", "failure"));
     }},
};

}  // namespace

Section health_families() {
  return {.title = "Health",
          .introduction =
              "The status page and `wavemeter doctor` give each reason's remedy, and the "
              "[runbook](runbook.md#hardware) a GPU's.",
          .metrics = kMetrics};
}

}  // namespace wavemeter::catalogue
