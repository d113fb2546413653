#include "collector/sources/sensors/socket_reader.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/files.h"
#include "collector/sources/sensors/firmware_samples.h"
#include "collector/sources/sensors/sample_list.h"

namespace wavemeter::sensors {
namespace {

using namespace std::chrono_literals;

// Just under whole periods, so that the read that falls due is not missed by a hair.
constexpr Duration kSettingsPeriod = 9500ms;
constexpr Duration kFileSearchPeriod = 59500ms;

bool is_asleep(const std::optional<std::string>& runtime_status) {
  return runtime_status == "suspended" || runtime_status == "suspending" || runtime_status == "resuming";
}

std::optional<Duration> read_time_to_sleep(const std::string& sysfs) {
  constexpr uint32_t kDriverDefaultMilliseconds = 5000;
  const std::string status = read_value(sysfs + "/power/runtime_status").value_or("unsupported");
  if (status == "unsupported" || read_value(sysfs + "/power/control") == "on") return std::nullopt;
  return std::chrono::milliseconds(
      read_integer<uint32_t>(sysfs + "/power/autosuspend_delay_ms").value_or(kDriverDefaultMilliseconds));
}

bool has_two_dies(uint32_t pci_device_id) { return pci_device_id == 0x7408 || pci_device_id == 0x740C; }

std::optional<SysfsSensors::Power> firmware_power(const GpuMetrics& metrics, const ApuUnits& units) {
  struct Source {
    Field field;
    std::optional<double> divisor;
    bool averaged;
  };
  const bool is_filtered = std::pair<int, int>(metrics.format, metrics.content) >= std::pair(2, 4);
  for (const Source source :
       {Source{Field::kAverageWatts, 1, true}, Source{Field::kCurrentWatts, 1, false},
        Source{Field::kApuPower, units.counts_per_watt, units.power_is_averaged || is_filtered}}) {
    if (!source.divisor) continue;
    const double watts = static_cast<double>(metrics.find(source.field).value_or(0)) / *source.divisor;
    if (watts > 0 && is_plausible(Quantity::kPower, watts)) return SysfsSensors::Power{watts, source.averaged};
  }
  return std::nullopt;
}

std::optional<double> highest_cap(const std::vector<Sample>& samples) {
  std::optional<double> highest;
  for (const Sample& sample : samples) {
    const bool is_cap = sample.quantity == Quantity::kPowerCap || sample.quantity == Quantity::kPowerCapLimit;
    if (is_cap && sample.value > highest.value_or(0)) highest = sample.value;
  }
  return highest;
}

}  // namespace

SocketReader::SocketReader(Socket socket)
    : socket_(std::move(socket)), throttling_(socket_.pci_device_id), resets_(socket_.render_minor) {}

void SocketReader::set_paused(bool paused) {
  paused_ = paused;
  if (paused) resets_.stop_asking();
}

SourceStatus SocketReader::status(std::string reason, bool up, std::string detail, std::string remedy) const {
  return {.collector = "sensors",
          .gpu = socket_.gpu,
          .up = up,
          .reason = std::move(reason),
          .detail = std::move(detail),
          .remedy = std::move(remedy)};
}

SocketReport SocketReader::read(TimePoint now) {
  SocketReport report{.sensors = {.gpu = socket_.gpu}, .reading = {.gpu = socket_.gpu, .time = now}};
  if (socket_.sysfs.empty() || !path_exists(socket_.sysfs)) {
    report.statuses.push_back(status("no_sysfs", false, "The GPU has no PCI directory in sysfs.",
                                     "Mount the host's /sys and point --path.sysfs at it."));
    files_due_ = TimePoint::min();
    return report;
  }
  report.sensors.samples.reserve(96);
  refresh_files(now);
  // One that may not sleep is looked at with the settings, in case that has changed.
  if (time_to_sleep_ || now >= settings_due_) runtime_status_ = read_value(socket_.sysfs + "/power/runtime_status");
  if (is_asleep(runtime_status_)) {
    report_asleep(report);
  } else {
    read_awake(now, report);
    if (runtime_status_.value_or("unsupported") != "unsupported") offer(report.sensors.samples, {Quantity::kSuspended});
  }
  if (const auto resets = resets_.total()) {
    offer(report.sensors.samples, {Quantity::kResets, "", "", static_cast<double>(*resets)});
  }
  return report;
}

void SocketReader::refresh_files(TimePoint now) {
  if (now < files_due_) return;
  files_due_ = now + kFileSearchPeriod;
  files_.emplace(socket_.sysfs);
  time_to_sleep_ = read_time_to_sleep(socket_.sysfs);
}

void SocketReader::read_awake(TimePoint now, SocketReport& report) {
  std::vector<Sample>& samples = report.sensors.samples;
  report.time_to_sleep = time_to_sleep_;
  bool refused = false;
  const std::optional<GpuMetrics> metrics = read_gpu_metrics(report, refused);
  read_power(metrics, report);
  SocketSensors table;
  if (metrics) offer_firmware_samples(*metrics, apu_units(socket_.pci_device_id), socket_.partitions, table.samples);
  files_->read_gauges(table, samples);
  // One file may be refused for good, as in a virtual function. A reset or sleep silences them all.
  refused = (files_->take_refusal() || refused) && samples.empty() && !metrics;
  if (refused) {
    report.statuses.clear();
    if (time_to_sleep_) return report_asleep(report);
    resets_.note_refusal();
    report.statuses.push_back(status("refused", false, "The driver refuses to read sensors, as it does in a reset.",
                                     "If that lasts for a minute, look in the kernel's log for a reset that failed."));
    return;
  }

  if (now >= settings_due_ || resets_.in_reset()) {
    settings_due_ = now + kSettingsPeriod;
    settings_.clear();
    files_->read_settings(settings_);
    files_->take_refusal();
    if (!paused_) resets_.query_driver();
    resets_.note_recovery();
  }
  for (Sample& sample : table.samples) offer(samples, std::move(sample));
  // A driver that is still loading has no hwmon yet, and one that was reloaded has another.
  if (!report.reading.watts && !report.reading.second_die) files_due_ = std::min(files_due_, now + 1500ms);
  files_->read_memory(samples);
  for (const Sample& sample : settings_) offer(samples, sample);
  correct_link(metrics, report.sensors);
  // Of a sensor's limits, the critical one comes first.
  if (metrics)
    throttling_.update(*metrics, now, report.sensors.value(Quantity::kTemperatureLimit, "junction"), samples);
  if (report.reading.second_die) {
    std::erase_if(samples, [](const Sample& sample) { return sample.quantity == Quantity::kPowerCapLimit; });
  }

  report.reading.max_watts = highest_cap(settings_);
  report.reading.clock_hertz = report.sensors.value(Quantity::kClock, "sclk");
  report.reading.busy = report.sensors.value(Quantity::kBusy);
  report.statuses.push_back(
      samples.empty() ? status("no_sensors", false, fmt::format("No sensor in {} could be read.", socket_.sysfs),
                               "Wait for the driver to finish loading, or look in the kernel's log for its errors.")
                      : status("ok", true));
}

std::optional<GpuMetrics> SocketReader::read_gpu_metrics(SocketReport& report, bool& refused) const {
  constexpr size_t kLargestTable = UINT16_MAX;
  const Result<std::string> bytes = read_file(socket_.sysfs + "/gpu_metrics", kLargestTable);
  if (!bytes && bytes.error().code == ENOENT) return std::nullopt;
  refused = !bytes && is_refusal(bytes.error().code);

  auto metrics =
      bytes ? parse_gpu_metrics(*bytes) : tl::unexpected(GpuMetricsFault{"unreadable", bytes.error().message});
  SourceStatus& outcome = report.statuses.emplace_back(status("ok", metrics.has_value()));
  outcome.collector = "gpu_metrics";
  if (metrics) return std::move(*metrics);
  outcome.reason = metrics.error().reason;
  outcome.detail = metrics.error().detail + "; only hwmon and the text files are used.";
  outcome.remedy = outcome.reason == "unknown_revision" ? "Upgrade wavemeter." : "Update the driver and its firmware.";
  return std::nullopt;
}

void SocketReader::read_power(const std::optional<GpuMetrics>& metrics, SocketReport& report) {
  const ApuUnits units = apu_units(socket_.pci_device_id);
  const auto told = metrics ? firmware_power(*metrics, units) : std::nullopt;
  std::optional<SysfsSensors::Power> power = units.hwmon_has_power ? files_->read_power(told) : std::nullopt;
  PowerReading& reading = report.reading;
  if (has_two_dies(socket_.pci_device_id) && (!power || power->watts == 0)) {
    reading.second_die = metrics ? metrics->find(Field::kAverageWatts) == 0U : power.has_value();
    if (reading.second_die) return;
  }
  if (metrics) reading.accumulator = metrics->find(Field::kEnergy);
  if (!power) power = told;
  if (!power) return;
  reading.watts = power->watts;
  reading.averaged = power->averaged;
  offer(report.sensors.samples, {Quantity::kPower, "", "", power->watts});
}

void SocketReader::correct_link(const std::optional<GpuMetrics>& metrics, SocketSensors& sensors) {
  const auto drop = [&](Quantity quantity) {
    std::erase_if(sensors.samples, [&](const Sample& sample) { return sample.quantity == quantity; });
  };
  // An APU's link files describe a bus inside the chip.
  if (socket_.apu) {
    for (const Quantity quantity : {Quantity::kPcieSpeed, Quantity::kPcieMaxSpeed, Quantity::kPcieLanes,
                                    Quantity::kPcieMaxLanes, Quantity::kPcieSlotLanes})
      drop(quantity);
    return;
  }
  // Up to revision 1.3, the driver writes generation 1 for any that is above 4.
  constexpr uint64_t kFirstGenerationInTable = 25;
  constexpr double kFourthGeneration = 16e9;
  if (!metrics || metrics->content > 3 || metrics->find(Field::kPcieSpeed) != kFirstGenerationInTable) return;
  const std::optional<double> at_port = files_->read_host_link_speed();
  if (at_port || sensors.value(Quantity::kPcieMaxSpeed) > kFourthGeneration) drop(Quantity::kPcieSpeed);
  if (at_port) offer(sensors.samples, {Quantity::kPcieSpeed, "", "", *at_port});
}

void SocketReader::report_asleep(SocketReport& report) {
  std::vector<Sample>& samples = report.sensors.samples;
  offer(samples, {Quantity::kSuspended, "", "", 1});
  files_->read_memory(samples);
  for (const Sample& sample : settings_) {
    if (sample.quantity == Quantity::kEccErrors || sample.quantity == Quantity::kRetiredPages) offer(samples, sample);
  }
  report.statuses.push_back(status("suspended", true, "The GPU is asleep, and reading its sensors would wake it."));
}

}  // namespace wavemeter::sensors
