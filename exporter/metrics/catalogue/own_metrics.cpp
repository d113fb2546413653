#include "exporter/metrics/catalogue/own_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "base/files.h"

namespace wavemeter::catalogue {
namespace {

using exposition::Family;
using exposition::Type;

constexpr Family kRequests{"wavemeter_http_requests_total", Type::kCounter, "", "path code",
                           "HTTP requests answered. An unknown path counts as other."};
constexpr Family kConnections{"wavemeter_http_connections", Type::kGauge, "", "", "Open HTTP connections."};
constexpr Family kScrapeTime{"wavemeter_scrape_cpu_seconds_total", Type::kCounter, "seconds", "",
                             "CPU time spent formatting, compressing and sending scrapes."};
constexpr Family kSamples{"wavemeter_scrape_samples", Type::kGauge, "", "",
                          "Samples in this scrape, without those on the exporter's own process and server."};
constexpr Family kWebConfig{"wavemeter_web_config_last_reload_successful", Type::kGauge, "", "",
                            "0 while the web config file or a certificate is faulty and older ones stay in force."};
constexpr Family kExpiry{"wavemeter_tls_certificate_expiry_timestamp_seconds", Type::kGauge, "seconds", "",
                         "When the server's certificate expires, in Unix time."};
constexpr Family kCpu{"process_cpu_seconds_total", Type::kCounter, "seconds", "",
                      "User and system CPU time of the daemon, without the sampler."};
constexpr Family kMemory{"process_resident_memory_bytes", Type::kGauge, "bytes", "",
                         "Resident memory of the daemon, without the sampler."};
constexpr Family kDescriptors{"process_open_fds", Type::kGauge, "", "", "Open file descriptors of the daemon."};
constexpr Family kStart{"process_start_time_seconds", Type::kGauge, "seconds", "",
                        "When the daemon started, in Unix time."};

constexpr const Family* kFamilies[] = {&kRequests, &kConnections, &kScrapeTime, &kSamples,     &kWebConfig,
                                       &kExpiry,   &kCpu,         &kMemory,     &kDescriptors, &kStart};

const std::time_t kStartTime = std::time(nullptr);

std::optional<double> resident_bytes() {
  const std::string statm = read_value("/proc/self/statm").value_or("");
  const auto fields = split(statm, ' ');
  const auto pages = fields.size() > 1 ? parse_integer<int64_t>(fields[1]) : std::nullopt;
  return pages ? std::optional<double>(*pages * ::sysconf(_SC_PAGESIZE)) : std::nullopt;
}

std::optional<double> open_descriptors() {
  // From Linux 6.2 the directory's size is their number.
  if (struct stat status{}; ::stat("/proc/self/fd", &status) == 0 && status.st_size > 0) return status.st_size;
  const auto names = list_directory("/proc/self/fd");
  return names ? std::optional<double>(names->size() - 1) : std::nullopt;  // the listing holds one itself
}

// A gauge without labels that has no series until it has a value.
void set(prometheus::Family<prometheus::Gauge>& family, std::optional<double> value) {
  if (value) family.Add({}).Set(*value);
}

void write_family(const prometheus::MetricFamily& collected, exposition::Writer& out) {
  const Family& family = **std::ranges::find(kFamilies, collected.name, &Family::name);
  out.begin(family);
  for (const prometheus::ClientMetric& metric : collected.metric) {
    exposition::Labels labels;
    for (const auto& label : metric.label) labels.add(label.name, label.value);
    out.sample(family.type == Type::kCounter ? metric.counter.value : metric.gauge.value, labels);
  }
}

}  // namespace

struct OwnMetrics::Instruments {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Gauges = prometheus::Family<prometheus::Gauge>;

  Counters& counters(const Family& family) {
    return prometheus::BuildCounter().Name(std::string(family.name)).Register(registry);
  }
  Gauges& gauges(const Family& family) {
    return prometheus::BuildGauge().Name(std::string(family.name)).Register(registry);
  }

  prometheus::Registry registry;
  Counters& requests = counters(kRequests);
  prometheus::Counter& scrape_time = counters(kScrapeTime).Add({});
  Gauges& connections = gauges(kConnections);
  Gauges& samples = gauges(kSamples);
  Gauges& web_config = gauges(kWebConfig);
  Gauges& expiry = gauges(kExpiry);
  Gauges& memory = gauges(kMemory);
  Gauges& descriptors = gauges(kDescriptors);
  Gauges& start = gauges(kStart);
};

OwnMetrics::OwnMetrics() : instruments_(std::make_unique<Instruments>()) { set(instruments_->start, kStartTime); }

OwnMetrics::~OwnMetrics() = default;

std::span<const Family* const> OwnMetrics::families() { return kFamilies; }

void OwnMetrics::count_request(std::string_view path, int status) {
  instruments_->requests.Add({{"path", std::string(path)}, {"code", std::to_string(status)}}).Increment();
}

void OwnMetrics::count_scrape(Duration cpu_time) { instruments_->scrape_time.Increment(to_seconds(cpu_time)); }

void OwnMetrics::set_connections(int open) { set(instruments_->connections, open); }

void OwnMetrics::set_web_config(bool loaded, std::optional<double> certificate_expiry) {
  set(instruments_->web_config, loaded ? 1 : 0);
  set(instruments_->expiry, certificate_expiry);
}

void OwnMetrics::write(exposition::Writer& out) {
  set(instruments_->samples, out.samples());
  set(instruments_->memory, resident_bytes());
  set(instruments_->descriptors, open_descriptors());
  for (const prometheus::MetricFamily& family : instruments_->registry.Collect()) write_family(family, out);

  // The kernel keeps this total, and a registry's counter cannot be set.
  out.begin(kCpu);
  out.sample(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace wavemeter::catalogue
