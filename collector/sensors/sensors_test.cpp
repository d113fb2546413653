#include <fcntl.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <thread>

#include "collector/sensors/firmware_samples.h"
#include "collector/sensors/sample_list.h"
#include "collector/sensors/sensor_monitor.h"
#include "collector/sensors/socket_poller.h"
#include "test/support/temp_tree.h"

namespace wavemeter::sensors {
namespace {

using namespace std::chrono_literals;
using enum Quantity;
using testing::TempTree;

using Values = std::map<std::string, std::vector<uint64_t>>;

void append(std::string& bytes, uint64_t value, size_t width) {
  for (size_t i = 0; i < width; ++i) bytes.push_back(static_cast<char>(value >> 8 * i));
}

std::string with_header(int format, int content, std::string bytes) {
  bytes[0] = static_cast<char>(bytes.size());
  bytes[1] = static_cast<char>(bytes.size() >> 8);
  bytes[2] = static_cast<char>(format);
  bytes[3] = static_cast<char>(content);
  return bytes;
}

// The driver's structs, as members in their order: NAME:BYTES or NAME:BYTESxCOUNT, with "_" for those that are not
// read. The product has offsets instead, so the two agree only if both are right.
std::string members_of(int format, int content) {
  const std::string discrete = " edge:2 hotspot:2 mem:2 vrgfx:2 vrsoc:2 vrmem:2 gfx:2 umc:2 video:2 watts:2 ";
  const std::string clocks = " _:2x7 sclk:2 socclk:2 mclk:2 vclk:2 dclk:2 _:2x2 chip_flags:4 _:2 ";
  const std::string v11 = discrete + "energy:8 _:8" + clocks + "lanes:2 speed:2 _:2 _:4x2 hbm:2x4 ";
  const std::string instinct = " hotspot:2 mem:2 vrsoc:2 watts:2 gfx:2 umc:2 ";
  const std::string link = " _:4 lanes:2 speed:2 _:2x2 _:4x2 _:8x2 recoveries:8 replays:8 _:8 ";
  const std::string naks = " naks_sent:4 naks_received:4 ";
  const std::string xgmi = " xgmi_read:8x8 xgmi_write:8x8 ";
  const std::string instances = " _:8 sclk:2x8 socclk:2x4 vclk:2x4 dclk:2x4 mclk:2 _:2 ";
  const std::string v16 = "energy:8 _:8 cycles:4 prochot:4 ppt:4 socket_thm:4 vr_thm:4 hbm_thm:4" + link + naks + xgmi;
  const std::string v17 = instinct + "_:8 " + v16 + "xgmi_up:2x8 _:2" + instances;
  const auto partitions = [](int jpeg_engines, int accumulators) {
    std::string members = " _:8x0 ";
    for (int i = 0; i < 8; ++i) {
      members += "xcc" + std::to_string(i) + ":4x8 _:2x" + std::to_string(jpeg_engines) + " video:2x4 _:8x" +
                 std::to_string(8 * accumulators) + " ";
    }
    return members + "_:4";
  };
  const std::string apu_heat = " apu_gfx:2 apu_soc:2 _:2x10 _:2x2 ";
  const std::string apu_rest = " milliwatts:2 _:2x11 _:2x6 sclk:2 socclk:2 mclk:2 fclk:2 vclk:2 dclk:2 _:2x10 _:4 _:2 ";
  const std::string v22 = apu_heat + "_:8" + apu_rest + "_:2x3 flags:8 ";
  const std::map<int, std::string> all = {
      {10, "_:8" + discrete + "energy:4" + clocks + "lanes:1 speed:1"},
      {11, v11},
      {12, v11 + "_:8"},
      {13, v11 + "_:8 vddsoc:2 vddgfx:2 vddmem:2 _:2 flags:8"},
      {14, instinct + "video:2x4 energy:8 _:8 _:4" + link + xgmi + instances},
      {15, instinct + "video:2x4 _:2x32 energy:8 _:8 _:4" + link + naks + xgmi + instances},
      {16, instinct + v16 + instances + partitions(32, 1)},
      {17, v17 + partitions(32, 2)},
      {18, v17 + partitions(40, 5)},
      {20, "_:8" + apu_heat + apu_rest + "_:2"},
      {21, apu_heat + "_:8" + apu_rest + "_:2x3"},
      {22, v22},
      {23, v22 + "_:2x12"},
      {24, v22 + "_:2x18"},
      {30,
       "apu_gfx:2 apu_soc:2 _:2x17 gfx:2 video:2 _:2x28 _:8 milliwatts:4 _:2 _:4x4 _:2x19 sclk:2 socclk:2 _:2x2 fclk:2 "
       "vclk:2 mclk:2 _:2x19 prochot:4 ppt:4x3 socket_thm:4x3 _:4"}};
  return all.at(format * 10 + content);
}

// Lays the members out as a C compiler does. Those without a value are all ones.
std::string table(int format, int content, const Values& values) {
  std::string bytes(4, '\0');
  std::istringstream members(members_of(format, content));
  for (std::string member; members >> member;) {
    const size_t colon = member.find(':');
    const size_t width = member[colon + 1] - '0';
    const size_t count = member.size() > colon + 2 ? std::stoul(member.substr(colon + 3)) : 1;
    const auto given = values.find(member.substr(0, colon));
    while (bytes.size() % width != 0) bytes.push_back('\xff');
    for (size_t i = 0; i < count; ++i) {
      append(bytes, given != values.end() && i < given->second.size() ? given->second[i] : UINT64_MAX, width);
    }
  }
  while (bytes.size() % 8 != 0) bytes.push_back('\xff');
  return with_header(format, content, bytes);
}

struct Attribute {
  uint64_t id;
  uint64_t type;
  std::vector<uint64_t> values;
};

std::string packed(const std::vector<Attribute>& attributes) {
  std::string bytes(4, '\0');
  append(bytes, attributes.size(), 4);
  for (const Attribute& attribute : attributes) {
    append(bytes, 3U << 24 | attribute.type << 20 | attribute.id << 10 | attribute.values.size(), 8);
    for (const uint64_t value : attribute.values) append(bytes, value, size_t{1} << (attribute.type / 2 % 4));
  }
  return with_header(1, 9, bytes);
}

std::string fault_of(std::string_view bytes) {
  const auto metrics = parse_gpu_metrics(bytes);
  return metrics ? "none" : std::string(metrics.error().reason);
}

std::optional<double> value_of(const SocketSensors& sensors, Quantity quantity, std::string_view name,
                               std::string_view detail) {
  for (const Sample& sample : sensors.samples) {
    if (sample.quantity == quantity && sample.name == name && sample.detail == detail) return sample.value;
  }
  return std::nullopt;
}

std::string reason_of(const std::vector<SourceStatus>& statuses, std::string_view collector,
                      std::string_view gpu = "a") {
  for (const SourceStatus& status : statuses) {
    if (status.collector == collector && status.gpu == gpu) return status.reason;
  }
  return "none";
}

constexpr std::pair<int, int> kFixedRevisions[] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}, {1, 5}, {1, 6}, {1, 7},
                                                   {1, 8}, {2, 0}, {2, 1}, {2, 2}, {2, 3}, {2, 4}, {3, 0}};

// The members that a revision has but that the product leaves alone, for want of a known unit or meaning.
bool is_left_alone(const std::string& member, int format, int content) {
  return (member == "milliwatts" && format == 2 && content < 4) || (member == "chip_flags" && content > 0);
}

TEST(GpuMetrics, EachMemberOfEachRevisionLandsInItsFieldAndNoOther) {
  using enum Field;
  std::map<std::string, Field> fields = {{"edge", kEdgeTemperature},
                                         {"hotspot", kHotspotTemperature},
                                         {"mem", kMemoryTemperature},
                                         {"vrgfx", kGfxRegulatorTemperature},
                                         {"vrsoc", kSocRegulatorTemperature},
                                         {"vrmem", kMemoryRegulatorTemperature},
                                         {"hbm", kHbmTemperature},
                                         {"apu_gfx", kApuGfxTemperature},
                                         {"apu_soc", kApuSocTemperature},
                                         {"gfx", kGfxActivity},
                                         {"umc", kMemoryActivity},
                                         {"video", kVideoActivity},
                                         {"xcc0", kPartitionXccActivity},
                                         {"xcc7", kPartitionXccActivity},
                                         {"milliwatts", kAverageMilliwatts},
                                         {"energy", kEnergy},
                                         {"sclk", kGfxClock},
                                         {"socclk", kSocClock},
                                         {"mclk", kMemoryClock},
                                         {"fclk", kFabricClock},
                                         {"vclk", kVideoClock},
                                         {"dclk", kDecoderClock},
                                         {"vddgfx", kGfxVoltage},
                                         {"vddsoc", kSocVoltage},
                                         {"vddmem", kMemoryVoltage},
                                         {"chip_flags", kChipThrottleBits},
                                         {"flags", kThrottleBits},
                                         {"cycles", kCycles},
                                         {"prochot", kProchotCycles},
                                         {"ppt", kPowerLimitCycles},
                                         {"socket_thm", kCoreThermalCycles},
                                         {"vr_thm", kRegulatorThermalCycles},
                                         {"hbm_thm", kMemoryThermalCycles},
                                         {"lanes", Field::kPcieLanes},
                                         {"speed", Field::kPcieSpeed},
                                         {"recoveries", Field::kPcieRecoveries},
                                         {"replays", Field::kPcieReplays},
                                         {"naks_sent", kPcieNaksSent},
                                         {"naks_received", kPcieNaksReceived},
                                         {"xgmi_read", kXgmiReadKibibytes},
                                         {"xgmi_write", kXgmiWriteKibibytes},
                                         {"xgmi_up", kXgmiLinkStatus}};
  for (const auto& [format, content] : kFixedRevisions) {
    fields["watts"] = content < 4 ? kAverageWatts : kCurrentWatts;
    const std::string members = " " + members_of(format, content);
    for (const auto& [member, field] : fields) {
      SCOPED_TRACE(std::to_string(format) + "." + std::to_string(content) + " " + member);
      const auto metrics = parse_gpu_metrics(table(format, content, {{member, {77}}}));
      ASSERT_TRUE(metrics);
      const bool expected =
          members.find(" " + member + ":") != std::string::npos && !is_left_alone(member, format, content);
      EXPECT_EQ(metrics->values.empty(), !expected);
      for (const GpuMetrics::Value& value : metrics->values) {
        EXPECT_EQ(value.field, field);
        EXPECT_EQ(value.raw, 77U);
      }
    }
  }
}

TEST(GpuMetrics, TheTablesHereHaveTheSizesOfRealOnes) {
  EXPECT_EQ(table(1, 3, {}).size(), 120U);  // RX 9070
  EXPECT_EQ(table(2, 1, {}).size(), 120U);  // Phoenix
  EXPECT_EQ(table(3, 0, {}).size(), 264U);  // Strix Point
}

TEST(GpuMetrics, ThePackedRevisionGoesByItsTags) {
  const auto metrics = parse_gpu_metrics(packed({{900, 0, {1, 2, 3}},  // unknown, and leaves the rest unaligned
                                                 {7, 6, {uint64_t{5} << 40}},
                                                 {3, 4, {612}},
                                                 {0, 3, {0xFFFE}},  // negative
                                                 {1, 2, {0xFFFF}},
                                                 {40, 4, {100, 50, 0, 0, 0, 0, 10, 30}}}));
  ASSERT_TRUE(metrics);
  EXPECT_EQ(metrics->find(Field::kEnergy), uint64_t{5} << 40);
  EXPECT_EQ(metrics->find(Field::kCurrentWatts), 612U);
  SocketSensors sensors;
  offer_firmware_samples(*metrics, 4, sensors.samples);
  EXPECT_EQ(sensors.value(kTemperature), std::nullopt);
  EXPECT_EQ(sensors.value(kPartitionBusy, "0"), 0.75);
  EXPECT_EQ(sensors.value(kPartitionBusy, "3"), 0.2);
}

TEST(GpuMetrics, AFaultyFileGivesAReason) {
  for (const auto& [format, content] : kFixedRevisions) {
    const std::string whole = table(format, content, {});
    EXPECT_EQ(fault_of(whole + std::string(4096, '\0')), "none");
    for (size_t size = 0; size < whole.size(); ++size) ASSERT_EQ(fault_of(whole.substr(0, size)), "short_file");
    EXPECT_EQ(fault_of(with_header(format, content, whole.substr(0, 40))), "short_file");
  }
  EXPECT_EQ(fault_of(with_header(1, 10, table(1, 8, {}))), "unknown_revision");
  EXPECT_EQ(fault_of(with_header(4, 0, table(3, 0, {}))), "unknown_revision");
  EXPECT_EQ(fault_of(packed({{7, 8, {1}}})), "malformed");
  EXPECT_EQ(fault_of(with_header(1, 9, packed({{7, 6, {1}}}).substr(0, 20))), "short_file");
}

TEST(GpuMetrics, AnyBytesGivePlausibleSamplesOrNone) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint16_t, uint8_t>>& changes, uint8_t which) {
    const auto [format, content] = kFixedRevisions[which % std::size(kFixedRevisions)];
    std::string bytes =
        which % 4 == 0 ? packed({{0, 2, {50}}, {33, 2, {1, 2}}, {29, 6, {3, 4}}}) : table(format, content, {});
    for (const auto& [offset, byte] : changes) bytes[4 + offset % (bytes.size() - 4)] = static_cast<char>(byte);
    const auto metrics = parse_gpu_metrics(bytes);
    if (!metrics) return;
    std::vector<Sample> samples;
    offer_firmware_samples(*metrics, which % 9, samples);
    for (const Sample& sample : samples) RC_ASSERT(is_plausible(sample.quantity, sample.value));
  }));
}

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

template <typename Condition>
bool eventually(Condition condition) {
  const TimePoint deadline = Clock::now() + 60s;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(20ms);
  }
  return true;
}

TEST(SensorMonitor, PartitionsShareOneReaderAndABlockedSocketHoldsUpNoOther) {
  const TempTree tree({{"a/hwmon/hwmon0/power1_input", "130000000\n"}, {"b/gpu_busy_percent", "5\n"}});
  const std::string pipe = tree.path("b/gpu_metrics");
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  UniqueFd silent_writer(::open(pipe.c_str(), O_RDWR));
  SensorMonitor monitor({});
  monitor.set_devices({{.id = 0, .gpu = "a", .partition = 0, .sysfs = tree.path("a")},
                       {.id = 1, .gpu = "a", .partition = 1, .sysfs = tree.path("a")},
                       {.id = 2, .gpu = "b", .sysfs = tree.path("b")}});

  ASSERT_TRUE(eventually([&] { return monitor.has_read_all() && monitor.snapshot().find("a") != nullptr; }));
  const SensorSnapshot snapshot = monitor.snapshot();
  ASSERT_EQ(snapshot.sockets.size(), 1U);
  EXPECT_EQ(snapshot.sockets[0].value(kPower), 130);
  EXPECT_EQ(reason_of(snapshot.statuses, "sensors", "b"), "blocked");
  std::vector<PowerReading> readings;
  monitor.drain(readings);
  ASSERT_FALSE(readings.empty());
  for (size_t i = 1; i < readings.size(); ++i) EXPECT_GT(readings[i].time - readings[i - 1].time, 900ms);

  tree.remove("b/gpu_metrics");
  silent_writer.reset();
  EXPECT_TRUE(eventually([&] { return reason_of(monitor.snapshot().statuses, "sensors", "b") == "ok"; }));

  monitor.reconfigure({.collector = {.sensors = false}});
  EXPECT_TRUE(monitor.snapshot().sockets.empty());
  EXPECT_EQ(reason_of(monitor.snapshot().statuses, "sensors", ""), "disabled");
}

}  // namespace
}  // namespace wavemeter::sensors
