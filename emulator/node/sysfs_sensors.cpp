#include <fmt/core.h>

#include <cmath>

#include "emulator/node/readings.h"
#include "emulator/node/sysfs.h"

namespace emu {
namespace {

constexpr uint64_t kMega = 1'000'000;
constexpr uint32_t kFastestFan = 3300;
constexpr uint64_t kDriverVramBytes = uint64_t{16} << 20;

// One folder of a board's files.
class SensorFiles {
 public:
  SensorFiles(FileTree& files, std::string folder, Card& card)
      : files_(files), folder_(std::move(folder)), card_(card) {}

  void fixed(std::string_view name, const auto& value) const { files_.write(path(name), fmt::format("{}\n", value)); }

  // What the driver knows without asking the hardware.
  void known(std::string_view name, const std::function<std::string(const Card&)>& value) const {
    files_.write_live(path(name), value(card_) + "\n",
                      [&card = card_, value](const Process&) { return wire::Message{.body = value(card) + "\n"}; });
  }

  void measured_bytes(std::string_view name, const std::function<std::string(const Readings&)>& content) const {
    files_.write_live(path(name), content(take_readings(card_)), [&card = card_, content](const Process&) {
      if (card.sensors_block) return wire::Message{.code = EAGAIN};
      if (!card.present) return wire::Message{.code = ENODEV};
      card.touch();
      ++card.sensor_reads;
      return wire::Message{.body = content(take_readings(card))};
    });
  }

  void measured(std::string_view name, uint32_t Readings::* field, uint64_t scale = 1) const {
    measured_bytes(name, [=](const Readings& readings) { return fmt::format("{}\n", readings.*field * scale); });
  }

  void temperature(int number, const char* label, uint32_t Readings::* field, int critical) const {
    fixed(fmt::format("temp{}_label", number), label);
    fixed(fmt::format("temp{}_crit", number), critical * 1000);
    fixed(fmt::format("temp{}_emergency", number), (critical + 5) * 1000);
    measured(fmt::format("temp{}_input", number), field, 1000);
  }

 private:
  std::string path(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

  FileTree& files_;
  std::string folder_;
  Card& card_;
};

// It has no power cap, no limits and no fan.
void write_apu_hwmon(const SensorFiles& hwmon) {
  hwmon.fixed("name", "amdgpu");
  hwmon.fixed("power1_label", "PPT");
  for (const char* name : {"power1_average", "power1_input"}) {
    hwmon.measured_bytes(
        name, [](const Readings& readings) { return fmt::format("{}\n", std::lround(readings.watts * 1000) * 1000); });
  }
  hwmon.fixed("temp1_label", "edge");
  hwmon.measured("temp1_input", &Readings::edge_celsius, 1000);
  hwmon.fixed("freq1_label", "sclk");
  hwmon.measured("freq1_input", &Readings::clock_mhz, kMega);
  hwmon.fixed("in0_label", "vddgfx");
  hwmon.measured("in0_input", &Readings::millivolts);
  hwmon.fixed("in1_label", "vddnb");
  hwmon.fixed("in1_input", 850);
}

void write_hwmon(const SensorFiles& hwmon, const Board& board) {
  if (board.apu) return write_apu_hwmon(hwmon);
  const bool mi300 = board.chip.mi300_or_later;
  hwmon.fixed("name", "amdgpu");
  hwmon.fixed("power1_label", "PPT");
  // The firmware reports whole watts.
  hwmon.measured_bytes(mi300 ? "power1_input" : "power1_average", [](const Readings& readings) {
    return fmt::format("{}\n", std::lround(readings.watts) * kMega);
  });
  for (const char* cap : {"power1_cap", "power1_cap_default", "power1_cap_max"}) {
    hwmon.fixed(cap, std::lround(board.cap_watts) * kMega);
  }
  hwmon.fixed("power1_cap_min", 0);
  hwmon.temperature(2, "junction", &Readings::junction_celsius, 110);
  hwmon.temperature(3, "mem", &Readings::memory_celsius, 105);
  hwmon.fixed("freq1_label", "sclk");
  hwmon.measured("freq1_input", &Readings::clock_mhz, kMega);
  hwmon.fixed("freq2_label", "mclk");
  hwmon.measured("freq2_input", &Readings::memory_mhz, kMega);
  if (mi300) return;
  hwmon.temperature(1, "edge", &Readings::edge_celsius, 100);
  hwmon.fixed("in0_label", "vddgfx");
  hwmon.measured("in0_input", &Readings::millivolts);
  if (!board.chip.radeon) return;
  hwmon.measured("fan1_input", &Readings::fan_rpm);
  hwmon.fixed("fan1_max", kFastestFan);
  hwmon.measured_bytes(
      "pwm1", [](const Readings& readings) { return fmt::format("{}\n", readings.fan_rpm * 255 / kFastestFan); });
}

uint64_t vram_used(const Card& card) {
  uint64_t used = kDriverVramBytes;
  for (const auto& partition : card.devices) used += partition->vram_used;
  return used;
}

void write_memory(const SensorFiles& device, const Card& card) {
  const Board& board = card.board;
  device.fixed("mem_info_vram_total", board.vram_mib << 20);
  device.fixed("mem_info_vram_used", vram_used(card));
  device.fixed("mem_info_gtt_total", kGttBytes);
  device.fixed("mem_info_gtt_used", card.gtt_used);
  if (board.chip.radeon) return;
  for (const char* block : {"gfx", "sdma"}) device.fixed(fmt::format("ras/{}_err_count", block), "ue: 0\nce: 0");
}

// The files that a board's ailments change, with their content.
std::map<std::string, std::string> ailing_files(const Card& card) {
  std::map<std::string, std::string> files = {{"current_link_width", fmt::format("{}\n", card.pcie_lanes())}};
  if (card.board.chip.radeon) return files;
  files["ras/umc_err_count"] = card.has(Ailment::kEcc) ? "ue: 2\nce: 17\n" : "ue: 0\nce: 0\n";
  files["ras/gpu_vram_bad_pages"] =
      card.has(Ailment::kBadPages) ? "0x00012340 : 0x00001000 : R\n0x00012341 : 0x00001000 : P\n" : "";
  return files;
}

}  // namespace

void publish_ailments(Node& node, const Card& card) {
  for (const auto& [name, content] : ailing_files(card)) node.files.update(folder_of(card) + "/" + name, content);
}

void publish_memory_use(Node& node, const Card& card) {
  node.files.update(folder_of(card) + "/mem_info_vram_used", fmt::format("{}\n", vram_used(card)));
  node.files.update(folder_of(card) + "/mem_info_gtt_used", fmt::format("{}\n", card.gtt_used));
}

void write_sensors(FileTree& files, const std::string& folder, Card& card) {
  const Board& board = card.board;
  const SensorFiles device(files, folder, card);
  write_hwmon({files, fmt::format("{}/hwmon/hwmon{}", folder, card.index + 2), card}, board);
  write_memory(device, card);
  for (const auto& [name, content] : ailing_files(card)) files.write(fmt::format("{}/{}", folder, name), content);
  device.measured("gpu_busy_percent", &Readings::busy_percent);
  if (board.metrics != MetricsRevision::kNone) {
    if (!board.apu) device.measured("mem_busy_percent", &Readings::memory_busy_percent);
    device.measured_bytes("gpu_metrics", [&card](const Readings& readings) { return gpu_metrics(card, readings); });
  }
  // An APU has these too, for a bus inside the chip.
  for (const char* which : {"current", "max"}) {
    device.fixed(fmt::format("{}_link_speed", which), fmt::format("{}.0 GT/s PCIe", board.chip.pcie_speed / 10));
  }
  device.fixed("max_link_width", 16);
  if (!board.apu) device.fixed("pcie_replay_count", 0);
  device.fixed("power/control", card.suspend_delay ? "auto" : "on");
  if (card.suspend_delay) device.fixed("power/autosuspend_delay_ms", *card.suspend_delay / kMillisecond);
  device.known("power/runtime_status", [](const Card& now) { return now.suspended() ? "suspended" : "active"; });
}

}  // namespace emu
