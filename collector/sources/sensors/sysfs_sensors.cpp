#include "collector/sources/sensors/sysfs_sensors.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <utility>

#include "base/files.h"
#include "collector/sources/sensors/host_link.h"
#include "collector/sources/sensors/sample_list.h"

namespace wavemeter::sensors {
namespace {

constexpr double kMilli = 1e3;
constexpr double kMicro = 1e6;
constexpr size_t kLongestName = 32;
constexpr size_t kMostChannels = 16;
constexpr size_t kMostEccBlocks = 64;

std::string label_text(std::string_view text) { return valid_utf8(trim(text).substr(0, kLongestName)); }

// A board's fan or lighting controller may register a hwmon of its own.
std::optional<std::string> find_hwmon(const std::string& directory) {
  for (const std::string& name : names_in(directory + "/hwmon")) {
    std::string hwmon = fmt::format("{}/hwmon/{}/", directory, name);
    if (read_value(hwmon + "name").value_or("amdgpu") == "amdgpu") return hwmon;
  }
  return std::nullopt;
}

// Old kernels have no label files.
std::string label_of(const std::string& hwmon, const std::string& channel) {
  constexpr std::pair<std::string_view, std::string_view> kUsual[] = {
      {"temp1", "edge"}, {"temp2", "junction"}, {"temp3", "mem"}, {"freq1", "sclk"},
      {"freq2", "mclk"}, {"in0", "vddgfx"},     {"in1", "vddnb"}};
  if (std::string label = label_text(read_value(hwmon + channel + "_label").value_or("")); !label.empty()) return label;
  for (const auto& [known, label] : kUsual) {
    if (known == channel) return std::string(label);
  }
  return label_text(channel);
}

}  // namespace

bool is_refusal(int error_code) { return error_code == EPERM || error_code == EBUSY; }

SysfsSensors::SysfsSensors(const std::string& directory)
    : directory_(directory + "/"), link_directory_(find_upper_port(directory).value_or(directory) + "/") {
  gauges_ = {{directory_ + "gpu_busy_percent", {Quantity::kBusy}, 100},
             {directory_ + "mem_busy_percent", {Quantity::kMemoryBusy}, 100},
             {directory_ + "vcn_busy_percent", {Quantity::kVideoBusy}, 100}};
  memory_ = {{directory_ + "mem_info_vram_used", {Quantity::kVramUsed}},
             {directory_ + "mem_info_gtt_used", {Quantity::kGttUsed}}};
  read_files({{directory_ + "mem_info_vram_total", {Quantity::kVramTotal}},
              {directory_ + "mem_info_gtt_total", {Quantity::kGttTotal}}},
             memory_sizes_);
  settings_ = {{link_directory_ + "current_link_width", {Quantity::kPcieLanes}},
               {link_directory_ + "max_link_width", {Quantity::kPcieMaxLanes}},
               {link_directory_ + "../max_link_width", {Quantity::kPcieSlotLanes}},
               {directory_ + "pcie_replay_count", {Quantity::kPcieReplays}}};
  if (const auto hwmon = find_hwmon(directory)) find_hwmon_files(*hwmon);
  for (std::vector<File>* files : {&average_power_, &current_power_, &gauges_, &memory_, &settings_}) {
    std::erase_if(*files, [](const File& file) { return !path_exists(file.path); });
  }
}

void SysfsSensors::find_hwmon_files(const std::string& hwmon) {
  average_power_.push_back({hwmon + "power1_average", {Quantity::kPower}, kMicro});
  current_power_.push_back({hwmon + "power1_input", {Quantity::kPower}, kMicro});
  gauges_.push_back({hwmon + "fan1_input", {Quantity::kFanSpeed}});
  gauges_.push_back({hwmon + "pwm1", {Quantity::kFanDuty}, 255});
  settings_.push_back({hwmon + "fan1_max", {Quantity::kFanMaxSpeed}});
  settings_.push_back({hwmon + "power1_cap", {Quantity::kPowerCap}, kMicro});
  for (const char* limit : {"default", "min", "max"}) {
    settings_.push_back({hwmon + "power1_cap_" + limit, {Quantity::kPowerCapLimit, limit}, kMicro});
  }

  constexpr std::string_view kInput = "_input";
  size_t channels = 0;
  for (const std::string& name : names_in(hwmon)) {
    if (!name.ends_with(kInput) || ++channels > kMostChannels) continue;
    const std::string channel = name.substr(0, name.size() - kInput.size());
    const std::string prefix = hwmon + channel;
    if (channel.starts_with("temp")) {
      const std::string label = label_of(hwmon, channel);
      gauges_.push_back({hwmon + name, {Quantity::kTemperature, label}, kMilli});
      settings_.push_back({prefix + "_crit", {Quantity::kTemperatureLimit, label, "critical"}, kMilli});
      settings_.push_back({prefix + "_emergency", {Quantity::kTemperatureLimit, label, "emergency"}, kMilli});
    } else if (channel.starts_with("freq")) {
      gauges_.push_back({hwmon + name, {Quantity::kClock, label_of(hwmon, channel)}});
    } else if (channel.starts_with("in")) {
      gauges_.push_back({hwmon + name, {Quantity::kVoltage, label_of(hwmon, channel)}, kMilli});
    }
  }
}

std::optional<std::string> SysfsSensors::read_text(const std::string& path) {
  Result<std::string> text = read_file(path);
  if (text) return std::move(*text);
  refused_ = refused_ || is_refusal(text.error().code);
  return std::nullopt;
}

bool SysfsSensors::take_refusal() { return std::exchange(refused_, false); }

std::optional<double> SysfsSensors::read_number(const File& file) {
  const auto raw = parse_integer<int64_t>(read_text(file.path).value_or(""));
  if (!raw || *raw == UINT32_MAX) return std::nullopt;
  const double value = static_cast<double>(*raw) / file.divisor;
  return is_plausible(file.sample.quantity, value) ? std::optional(value) : std::nullopt;
}

void SysfsSensors::read_files(const std::vector<File>& files, std::vector<Sample>& samples) {
  for (const File& file : files) {
    const std::optional<double> value = read_number(file);
    if (value) offer(samples, {file.sample.quantity, file.sample.name, file.sample.detail, *value});
  }
}

std::optional<double> SysfsSensors::read_unless_told(File& file, std::optional<double> told) {
  if (file.left_to_table && told) return told;
  const std::optional<double> value = read_number(file);
  // A field that the firmware never fills in agrees with an idle GPU.
  file.left_to_table = value > 0 && value == told;
  return value;
}

std::optional<SysfsSensors::Power> SysfsSensors::read_power(const std::optional<Power>& table) {
  for (const bool averaged : {true, false}) {
    const auto told = table && table->averaged == averaged ? std::optional(table->watts) : std::nullopt;
    for (File& file : averaged ? average_power_ : current_power_) {
      if (const auto watts = read_unless_told(file, told)) return Power{*watts, averaged};
    }
  }
  return std::nullopt;
}

void SysfsSensors::read_gauges(const SocketSensors& table, std::vector<Sample>& samples) {
  for (File& file : gauges_) {
    const Sample& sample = file.sample;
    const std::optional<double> value = read_unless_told(file, table.value(sample.quantity, sample.name));
    if (value) offer(samples, {sample.quantity, sample.name, "", *value});
  }
}

void SysfsSensors::read_memory(std::vector<Sample>& samples) {
  read_files(memory_, samples);
  for (const Sample& size : memory_sizes_) offer(samples, size);
}

void SysfsSensors::read_settings(std::vector<Sample>& samples) {
  read_files(settings_, samples);
  for (const auto& [name, quantity] :
       {std::pair{"current_link_speed", Quantity::kPcieSpeed}, {"max_link_speed", Quantity::kPcieMaxSpeed}}) {
    if (const auto speed = read_link_speed(name)) offer(samples, {quantity, "", "", *speed});
  }
  std::string level = label_text(read_text(directory_ + "power_dpm_force_performance_level").value_or(""));
  if (!level.empty()) offer(samples, {Quantity::kPerformanceLevel, std::move(level), "", 1});
  read_ecc(samples);
  read_retired_pages(samples);
}

std::optional<double> SysfsSensors::read_host_link_speed() {
  return link_directory_ != directory_ ? read_link_speed("current_link_speed") : std::nullopt;
}

// "16.0 GT/s PCIe", "8 GT/s" or "Unknown".
std::optional<double> SysfsSensors::read_link_speed(const char* name) {
  const std::string text = read_text(link_directory_ + name).value_or("");
  double gigatransfers = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), gigatransfers).ec != std::errc{}) return std::nullopt;
  const double speed = gigatransfers * 1e9;
  return is_plausible(Quantity::kPcieSpeed, speed) ? std::optional(speed) : std::nullopt;
}

// ras/umc_err_count, or ras/aca_umc on newer drivers, has lines such as "ce: 3".
void SysfsSensors::read_ecc(std::vector<Sample>& samples) {
  constexpr std::string_view kSuffix = "_err_count";
  constexpr std::string_view kPrefix = "aca_";
  constexpr std::pair<std::string_view, const char*> kSeverities[] = {
      {"ce:", "correctable"}, {"ue:", "uncorrectable"}, {"de:", "deferred"}};
  size_t blocks = 0;
  for (const std::string& name : names_in(directory_ + "ras")) {
    std::string_view block = name;
    if (block.ends_with(kSuffix)) block.remove_suffix(kSuffix.size());
    if (block.starts_with(kPrefix)) block.remove_prefix(kPrefix.size());
    if (block.size() == name.size() || ++blocks > kMostEccBlocks) continue;
    const std::string text = read_text(directory_ + "ras/" + name).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      for (const auto& [key, severity] : kSeverities) {
        const auto count = line.starts_with(key) ? parse_integer<int64_t>(line.substr(key.size())) : std::nullopt;
        if (!count) continue;
        offer_if_plausible(samples, {Quantity::kEccErrors, label_text(block), severity, static_cast<double>(*count)});
      }
    }
  }
}

// One line for each page, such as "0x00001234 : 0x00001000 : R".
void SysfsSensors::read_retired_pages(std::vector<Sample>& samples) {
  constexpr std::pair<std::string_view, const char*> kStates[] = {
      {": R", "retired"}, {": P", "pending"}, {": F", "failed"}};
  const std::optional<std::string> text = read_text(directory_ + "ras/gpu_vram_bad_pages");
  if (!text) return;
  const std::vector<std::string_view> lines = split(*text, '\n');
  for (const auto& state : kStates) {
    const auto pages = std::ranges::count_if(lines, [&](std::string_view line) { return line.ends_with(state.first); });
    offer(samples, {Quantity::kRetiredPages, state.second, "", static_cast<double>(pages)});
  }
}

}  // namespace wavemeter::sensors
