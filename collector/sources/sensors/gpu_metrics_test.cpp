#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

#include "collector/sources/sensors/firmware_samples.h"
#include "collector/sources/sensors/sample_list.h"
#include "test/support/sensor_rig.h"

namespace wavemeter::sensors {
namespace {

using enum Quantity;

std::string fault_of(std::string_view bytes) {
  const auto metrics = parse_gpu_metrics(bytes);
  return metrics ? "none" : std::string(metrics.error().reason);
}

constexpr std::pair<int, int> kFixedRevisions[] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}, {1, 5}, {1, 6}, {1, 7},
                                                   {1, 8}, {2, 0}, {2, 1}, {2, 2}, {2, 3}, {2, 4}, {3, 0}};

// The members that a revision has but that the product leaves alone, for want of a known unit or meaning.
bool is_left_alone(const std::string& member, int content) { return member == "chip_flags" && content > 0; }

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
                                         {"apu_busy", kApuGfxActivity},
                                         {"apu_video", kApuVideoActivity},
                                         {"apu_power", kApuPower},
                                         {"gfx_mw", kGfxMilliwatts},
                                         {"cpu_mw", kCpuMilliwatts},
                                         {"mean_sclk", kAverageGfxClock},
                                         {"mean_socclk", kAverageSocClock},
                                         {"mean_mclk", kAverageMemoryClock},
                                         {"mean_fclk", kAverageFabricClock},
                                         {"mean_vclk", kAverageVideoClock},
                                         {"mean_dclk", kAverageDecoderClock},
                                         {"fan", kFanRpm},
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
      const bool expected = members.find(" " + member + ":") != std::string::npos && !is_left_alone(member, content);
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
  offer_firmware_samples(*metrics, {}, 4, sensors.samples);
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
    offer_firmware_samples(*metrics, {}, which % 9, samples);
    for (const Sample& sample : samples) RC_ASSERT(is_plausible(sample.quantity, sample.value));
  }));
}

}  // namespace
}  // namespace wavemeter::sensors
