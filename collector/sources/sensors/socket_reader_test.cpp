#include <gmock/gmock.h>

#include "collector/sources/sensors/socket_poller.h"
#include "test/support/sensor_rig.h"
#include "test/support/temp_tree.h"

namespace wavemeter::sensors {
namespace {

using namespace std::chrono_literals;
using enum Quantity;
using testing::TempTree;

// A board's directory, and a reader whose clock the test advances.
struct Board {
  TempTree tree;
  SocketReader reader;
  TimePoint now = TimePoint(1h);

  Board(std::initializer_list<std::pair<std::string, std::string>> files, uint32_t pci_id = 0, uint32_t partitions = 0)
      : tree(files), reader({.gpu = "a", .sysfs = tree.root(), .pci_device_id = pci_id, .partitions = partitions}) {}

  SocketReport read() { return reader.read(now += 1s); }
  SocketSensors read(const std::string& gpu_metrics) {
    tree.write("gpu_metrics", gpu_metrics);
    return read().sensors;
  }
};

TEST(SocketReader, GivesTheTextFilesInBaseUnits) {
  Board board({{"hwmon/hwmon0/name", "rgb\n"},
               {"hwmon/hwmon0/temp1_input", "1000\n"},
               {"hwmon/hwmon3/name", "amdgpu\n"},
               {"hwmon/hwmon3/power1_average", "49500000\n"},
               {"hwmon/hwmon3/power1_input", "80000000\n"},
               {"hwmon/hwmon3/power1_cap", "200000000\n"},
               {"hwmon/hwmon3/power1_cap_max", "245000000\n"},
               {"hwmon/hwmon3/temp1_input", "48000\n"},
               {"hwmon/hwmon3/temp1_crit", "110000\n"},
               {"hwmon/hwmon3/temp2_input", "-5000\n"},
               {"hwmon/hwmon3/temp2_label", "mem\n"},
               {"hwmon/hwmon3/freq1_input", "2400000000\n"},
               {"hwmon/hwmon3/in0_input", "790\n"},
               {"hwmon/hwmon3/fan1_input", "1944\n"},
               {"hwmon/hwmon3/pwm1", "51\n"},
               {"gpu_busy_percent", "25\n"},
               {"mem_info_vram_total", "206141652992\n"},
               {"mem_info_gtt_used", "4096\n"},
               {"current_link_speed", "16.0 GT/s PCIe\n"},
               {"max_link_width", "16\n"},
               {"pcie_replay_count", "7\n"},
               {"power_dpm_force_performance_level", "auto\n"},
               {"ras/umc_err_count", "ue: 1\nce: 2\nde: 3\n"},
               {"ras/features", "feature mask: 0x1\n"},
               {"ras/gpu_vram_bad_pages", "0x1 : 0x1000 : R\n0x2 : 0x1000 : R\n0x3 : 0x1000 : P\n"}});
  const SocketReport report = board.read();
  const std::vector<Sample> expected = {{kPower, "", "", 49.5},
                                        {kPowerCap, "", "", 200},
                                        {kPowerCapLimit, "max", "", 245},
                                        {kTemperature, "edge", "", 48},
                                        {kTemperatureLimit, "edge", "critical", 110},
                                        {kTemperature, "mem", "", -5},
                                        {kClock, "sclk", "", 2.4e9},
                                        {kVoltage, "vddgfx", "", 0.79},
                                        {kFanSpeed, "", "", 1944},
                                        {kFanDuty, "", "", 0.2},
                                        {kBusy, "", "", 0.25},
                                        {kVramTotal, "", "", 206141652992},
                                        {kGttUsed, "", "", 4096},
                                        {kPcieSpeed, "", "", 16e9},
                                        {kPcieMaxLanes, "", "", 16},
                                        {kPcieReplays, "", "", 7},
                                        {kPerformanceLevel, "auto", "", 1},
                                        {kEccErrors, "umc", "uncorrectable", 1},
                                        {kEccErrors, "umc", "correctable", 2},
                                        {kEccErrors, "umc", "deferred", 3},
                                        {kRetiredPages, "retired", "", 2},
                                        {kRetiredPages, "pending", "", 1},
                                        {kRetiredPages, "failed", "", 0}};
  EXPECT_TRUE(std::ranges::is_permutation(report.sensors.samples, expected));
  EXPECT_EQ(report.reading.watts, 49.5);
  EXPECT_EQ(report.reading.max_watts, 245);
  EXPECT_EQ(reason_of(report.statuses, "sensors"), "ok");
  EXPECT_EQ(reason_of(report.statuses, "gpu_metrics"), "none");
}

TEST(SocketReader, NonsenseGivesNoSample) {
  Board board({{"hwmon/hwmon0/power1_average", "65535000000\n"},
               {"hwmon/hwmon0/temp1_input", "65535000\n"},
               {"hwmon/hwmon0/freq1_input", "4294967295\n"},
               {"hwmon/hwmon0/fan1_input", ""},
               {"gpu_busy_percent", "65535\n"},
               {"mem_info_vram_used", "12 apples\n"},
               {"current_link_speed", "Unknown\n"},
               {"current_link_width", "255\n"}});
  const SocketReport report = board.read();
  EXPECT_TRUE(report.sensors.samples.empty());
  EXPECT_EQ(reason_of(report.statuses, "sensors"), "no_sensors");
}

TEST(SocketReader, TheFirmwaresTableFillsInWhatHwmonLacks) {
  Board board({{"hwmon/hwmon0/temp2_input", "61000\n"}}, 0x74A1, 2);
  const SocketSensors sensors = board.read(table(1, 8,
                                                 {{"hotspot", {60}},
                                                  {"mem", {55}},
                                                  {"watts", {400}},
                                                  {"sclk", {2000, 2100}},
                                                  {"speed", {320}},
                                                  {"xgmi_write", {UINT64_MAX, 3}},
                                                  {"xgmi_up", {2, 1, 0}},
                                                  {"xcc1", {100, 100, 0, 0}}}));
  EXPECT_EQ(sensors.value(kTemperature, "junction"), 61);
  EXPECT_EQ(sensors.value(kTemperature, "mem"), 55);
  EXPECT_EQ(sensors.value(kPower), 400);
  EXPECT_EQ(sensors.value(kClock, "sclk"), 2.05e9);
  EXPECT_EQ(sensors.value(kPcieSpeed), 32e9);
  EXPECT_EQ(value_of(sensors, kXgmiBytes, "1", "write"), 3072);
  EXPECT_EQ(sensors.value(kXgmiBytes, "0"), std::nullopt);
  EXPECT_EQ(sensors.value(kXgmiLinkUp, "0"), std::nullopt);
  EXPECT_EQ(sensors.value(kXgmiLinkUp, "2"), 0);
  EXPECT_EQ(sensors.value(kPartitionBusy, "0"), std::nullopt);
  EXPECT_EQ(sensors.value(kPartitionBusy, "1"), 0.5);
}

TEST(SocketReader, AFileThatAgreedWithTheTableIsLeftToItForAMinute) {
  Board board({{"hwmon/hwmon0/temp2_input", "60000\n"},
               {"hwmon/hwmon0/temp3_input", "50500\n"},
               {"gpu_busy_percent", "0\n"},
               {"hwmon/hwmon0/power1_input", "400000000\n"}});
  board.read(table(1, 5, {{"hotspot", {60}}, {"mem", {50}}, {"gfx", {0}}, {"watts", {400}}}));
  board.tree.write("gpu_busy_percent", "90\n");
  const SocketSensors sensors =
      board.read(table(1, 5, {{"hotspot", {70}}, {"mem", {55}}, {"gfx", {0}}, {"watts", {500}}}));
  EXPECT_EQ(sensors.value(kTemperature, "junction"), 70);
  EXPECT_EQ(sensors.value(kPower), 500);
  EXPECT_EQ(sensors.value(kTemperature, "mem"), 50.5);
  EXPECT_EQ(sensors.value(kBusy), 0.9);

  board.now += 1min;
  EXPECT_EQ(board.read().sensors.value(kTemperature, "junction"), 60);
}

TEST(SocketReader, AFileIsReadAgainWhenTheTableFails) {
  Board board({{"hwmon/hwmon0/temp2_input", "60000\n"}});
  board.read(table(1, 5, {{"hotspot", {60}}}));
  board.tree.write("hwmon/hwmon0/temp2_input", "65000\n");
  EXPECT_EQ(board.read("").value(kTemperature, "junction"), 65);
}

TEST(SocketReader, AnUnknownTableCostsOnlyItsOwnSeries) {
  Board board({{"hwmon/hwmon0/power1_average", "30000000\n"},
               {"gpu_metrics", with_header(1, 42, table(1, 3, {{"edge", {50}}}))}});
  const SocketReport report = board.read();
  EXPECT_TRUE(report.sensors.samples == std::vector<Sample>({{kPower, "", "", 30}}));
  EXPECT_EQ(reason_of(report.statuses, "gpu_metrics"), "unknown_revision");
  EXPECT_EQ(reason_of(report.statuses, "sensors"), "ok");
}

TEST(SocketReader, TheSecondDieOfAnMi250HasNoPowerOfItsOwn) {
  Board second({{"gpu_metrics", table(1, 3, {{"watts", {0}}, {"energy", {0}}, {"edge", {40}}})}}, 0x740C);
  const SocketReport report = second.read();
  EXPECT_TRUE(report.reading.second_die);
  EXPECT_EQ(report.sensors.value(kPower), std::nullopt);
  EXPECT_EQ(report.sensors.value(kTemperature), 40);

  Board first({{"gpu_metrics", table(1, 3, {{"watts", {90}}})}}, 0x740C);
  EXPECT_FALSE(first.read().reading.second_die);
}

TEST(SocketReader, ASuspendedGpuShowsOnlyWhatCanBeReadWithoutWakingIt) {
  Board board({{"power/runtime_status", "suspended\n"},
               {"hwmon/hwmon0/power1_average", "30000000\n"},
               {"gpu_metrics", table(1, 3, {{"edge", {50}}})},
               {"mem_info_vram_used", "1\n"}});
  const SocketReport report = board.read();
  EXPECT_TRUE(report.sensors.samples == std::vector<Sample>({{kSuspended, "", "", 1}, {kVramUsed, "", "", 1}}));
  EXPECT_EQ(reason_of(report.statuses, "sensors"), "suspended");

  board.tree.write("power/runtime_status", "active\n");
  EXPECT_EQ(board.read().sensors.value(kSuspended), 0);
  EXPECT_EQ(board.read().sensors.value(kPower), 30);
}

TEST(SocketReader, AnIdleGpuThatCanSleepIsLeftAloneForLongerThanItNeeds) {
  const auto pause = [](const char* control, bool in_use, const char* busy = "25\n") {
    Board board({{"power/runtime_status", "active\n"},
                 {"power/control", control},
                 {"power/autosuspend_delay_ms", "20000\n"},
                 {"gpu_busy_percent", busy}});
    return pause_after(board.read(), in_use);
  };
  EXPECT_GT(pause("auto\n", false), 20s);
  EXPECT_EQ(pause("auto\n", true), 1s);
  EXPECT_EQ(pause("auto\n", false, "99\n"), 1s);
  EXPECT_EQ(pause("on\n", false), 1s);
}

TEST(SocketReader, TheTableGivesTheFanWhereHwmonHasNone) {
  EXPECT_EQ(Board({}).read(table(1, 3, {{"fan", {1310}}})).value(kFanSpeed), 1310);
  EXPECT_EQ(Board({}).read(table(1, 0, {{"fan", {0}}})).value(kFanSpeed), std::nullopt);
  EXPECT_EQ(Board({{"hwmon/hwmon0/fan1_input", "0\n"}}).read(table(1, 3, {{"fan", {900}}})).value(kFanSpeed), 0);
}

TEST(Apu, TheUnitOfPowerGoesByTheChip) {
  const auto watts = [](uint32_t chip, uint64_t in_table, const char* in_hwmon) {
    return Board({{"hwmon/hwmon0/power1_input", in_hwmon}}, chip)
        .read(table(2, 1, {{"apu_power", {in_table}}}))
        .value(kPower);
  };
  EXPECT_EQ(watts(0x13C0, 56, "14000\n"), 56);
  EXPECT_EQ(watts(0x13C0, 0xFFFF, "14000\n"), std::nullopt);
  EXPECT_EQ(watts(0x164E, 31'000, "30000000\n"), 30);
  EXPECT_EQ(watts(0x164E, 31'000, ""), 31);
  EXPECT_EQ(watts(0x1636, 12, "12000000\n"), 12);
  EXPECT_EQ(watts(0x1636, 12, ""), std::nullopt);
}

TEST(Apu, ActivityIsInHundredthsOfAPercent) {
  const auto video = [](uint32_t chip, const std::string& bytes) {
    return Board({}, chip).read(bytes).value(kVideoBusy);
  };
  EXPECT_EQ(video(0x1586, table(3, 0, {{"apu_video", {4200}}})), 0.42);
  EXPECT_EQ(video(0x1586, table(3, 0, {{"apu_video", {50}}})), 0.005);
  EXPECT_EQ(video(0x15BF, table(2, 1, {{"apu_video", {50}}})), 0.005);
  EXPECT_EQ(video(0x163F, table(2, 2, {{"apu_video", {50}}})), std::nullopt);
  EXPECT_EQ(video(0x7550, table(1, 3, {{"video", {50}}})), 0.5);
  EXPECT_EQ(Board({}, 0x1586).read(table(3, 0, {{"gfx", {12}}})).value(kBusy), 0.12);
  EXPECT_EQ(Board({}, 0x15BF).read(table(2, 1, {{"apu_busy", {1200}}})).value(kBusy), 0.12);
}

TEST(Apu, AnAverageClockStandsInForACurrentOne) {
  const Values clocks = {
      {"mean_sclk", {600}}, {"sclk", {700}}, {"mean_mclk", {2800}}, {"mean_fclk", {2800}}, {"mean_dclk", {400}}};
  for (const int content : {0, 1, 4}) {
    const SocketSensors sensors = Board({}, 0x164E).read(table(2, content, clocks));
    EXPECT_EQ(sensors.value(kClock, "sclk"), 0.7e9);
    EXPECT_EQ(sensors.value(kClock, "mclk"), 2.8e9);
    EXPECT_EQ(sensors.value(kClock, "dclk"), 0.4e9);
    EXPECT_EQ(sensors.value(kClock, "fclk"), std::nullopt);
  }
  const std::string coupled = table(2, 2, {{"mclk", {1600}}, {"fclk", {1600}}});
  EXPECT_EQ(Board({}, 0x1636).read(coupled).value(kClock, "fclk"), 1.6e9);
  EXPECT_EQ(Board({}, 0x163F).read(coupled).value(kClock, "fclk"), std::nullopt);
}

struct Port {
  const char* vendor;
  const char* device;
};

// A GPU whose own link has 16 lanes at 32 GT/s, below two bridges of which the upper has one lane.
SocketSensors read_below(Port upper, Port lower, const char* upper_speed, std::optional<uint64_t> table_speed = {}) {
  const TempTree tree({{"upper/current_link_width", "1\n"},
                       {"upper/current_link_speed", upper_speed},
                       {"upper/lower/gpu/current_link_width", "16\n"},
                       {"upper/lower/gpu/current_link_speed", "32.0 GT/s PCIe\n"},
                       {"upper/lower/gpu/max_link_speed", "32.0 GT/s PCIe\n"}});
  for (const auto& [path, port] : {std::pair<std::string, Port>{"upper/", upper}, {"upper/lower/", lower}}) {
    tree.write(path + "class", "0x060400\n");
    tree.write(path + "vendor", port.vendor);
    tree.write(path + "device", port.device);
  }
  if (table_speed) tree.write("upper/lower/gpu/gpu_metrics", table(1, 3, {{"speed", {*table_speed}}}));
  return SocketReader({.gpu = "a", .sysfs = tree.path("upper/lower/gpu")}).read(TimePoint(1h)).sensors;
}

constexpr Port kNaviUpper{"0x1002", "0x1478"};
constexpr Port kNaviLower{"0x1002", "0x1479"};
constexpr Port kChipset{"0x1022", "0x43f5"};

TEST(Link, IsThatOfTheCardsUpperPort) {
  for (const auto& [upper, lower] : {std::pair{kNaviUpper, kNaviLower},
                                     {Port{"0x1022", "0x1470"}, Port{"0x1022", "0x1471"}},
                                     {Port{"0x1022", "0x14c7"}, Port{"0x1002", "0x14c8"}}}) {
    const SocketSensors sensors = read_below(upper, lower, "8.0 GT/s PCIe\n");
    EXPECT_EQ(sensors.value(kPcieLanes), 1) << upper.device;
    EXPECT_EQ(sensors.value(kPcieSpeed), 8e9) << upper.device;
  }
  EXPECT_EQ(read_below(kChipset, kChipset, "8.0 GT/s PCIe\n").value(kPcieLanes), 16);
}

TEST(Link, TheTablesFirstGenerationMayBeTheFifth) {
  EXPECT_EQ(read_below(kNaviUpper, kNaviLower, "32.0 GT/s PCIe\n", 25).value(kPcieSpeed), 32e9);
  EXPECT_EQ(read_below(kNaviUpper, kNaviLower, "2.5 GT/s PCIe\n", 25).value(kPcieSpeed), 2.5e9);
  EXPECT_EQ(read_below(kNaviUpper, kNaviLower, "2.5 GT/s PCIe\n", 160).value(kPcieSpeed), 16e9);
  EXPECT_EQ(read_below(kChipset, kChipset, "32.0 GT/s PCIe\n", 25).value(kPcieSpeed), std::nullopt);
  EXPECT_EQ(Board({{"max_link_speed", "16.0 GT/s PCIe\n"}}).read(table(1, 3, {{"speed", {25}}})).value(kPcieSpeed),
            2.5e9);
}

TEST(Throttling, FlagsAreSampled) {
  Board board({});
  board.read(table(1, 3, {{"flags", {0}}}));
  const SocketSensors sensors = board.read(table(1, 3, {{"flags", {uint64_t{1} << 34 | 2}}}));
  EXPECT_EQ(sensors.value(kThrottled, "power"), 1);
  EXPECT_EQ(sensors.value(kThrottled, "thermal_core"), 0);
  EXPECT_EQ(sensors.value(kThrottledSeconds, "thermal_memory"), 1);

  Board mi50({}, 0x66A1);
  EXPECT_EQ(mi50.read(table(1, 0, {{"chip_flags", {1U << 13}}})).value(kThrottled, "power"), 1);
}

TEST(Throttling, ACoolHotspotDoesNotThrottleWhateverItsFlagSays) {
  Board board({{"hwmon/hwmon0/temp2_input", "1\n"},
               {"hwmon/hwmon0/temp2_crit", "100000\n"},
               {"hwmon/hwmon0/temp2_emergency", "115000\n"}});
  const auto throttled_at = [&](uint64_t degrees) {
    return board.read(table(1, 3, {{"flags", {uint64_t{1} << 36}}, {"hotspot", {degrees}}}))
        .value(kThrottled, "thermal_core");
  };
  EXPECT_EQ(throttled_at(54), 0);
  EXPECT_EQ(throttled_at(97), 1);
}

TEST(Throttling, ResidenciesGiveTheShareOfTimeAndSurviveAReset) {
  Board board({});
  const auto seconds_after = [&](uint64_t cycles, uint64_t throttled) {
    return board.read(table(1, 6, {{"cycles", {cycles}}, {"ppt", {throttled}}})).value(kThrottledSeconds, "power");
  };
  EXPECT_EQ(seconds_after(9000, 5000), 0);
  EXPECT_EQ(seconds_after(10000, 5250), 0.25);
  EXPECT_EQ(seconds_after(100, 10), 0.25);
  EXPECT_EQ(seconds_after(1100, 510), 0.75);
}

TEST(ResetCounter, CountsEachStretchOfRefusalsOnce) {
  ResetCounter resets(std::nullopt);
  resets.note_recovery();
  EXPECT_EQ(resets.total(), std::nullopt);
  resets.note_refusal();
  resets.note_refusal();
  resets.note_recovery();
  resets.note_recovery();
  EXPECT_EQ(resets.total(), 1U);
}

}  // namespace
}  // namespace wavemeter::sensors
