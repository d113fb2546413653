#include "collector/health/examiner.h"

#include <gtest/gtest.h>

#include "collector/health/reasons.h"

namespace wavemeter::health {
namespace {

using enum sensors::Quantity;
using sensors::Sample;

class Examining : public ::testing::Test {
 protected:
  // "ok", "unknown" or the reasons, that many seconds later. Without samples the sensors are silent.
  std::string after(int seconds, const std::vector<Sample>& samples, bool present = true) {
    now_ += std::chrono::seconds(seconds);
    sensors::SensorSnapshot sensors;
    if (!samples.empty()) sensors = {{{"g", samples}}, {{.collector = "sensors", .gpu = "g", .up = true}}};
    const GpuHealth health = examiner_.examine(std::vector(present ? 2 : 0, Device{.gpu = "g"}), sensors, now_).at(0);
    EXPECT_EQ(health.devices.size(), 2U);
    if (health.findings.empty()) return health.healthy() ? "ok" : "unknown";
    std::string words;
    for (const auto& [reason, finding] : health.findings) words += explain(reason).word;
    return words;
  }

 private:
  Examiner examiner_;
  TimePoint now_;
};

TEST_F(Examining, SilentSensorsProveNoHealthAndEndNoFinding) {
  EXPECT_EQ(after(1, {}), "unknown");
  EXPECT_EQ(after(1, {{kEccErrors, "umc", "correctable", 9}, {kEccErrors, "umc", "uncorrectable", 0}}), "ok");
  EXPECT_EQ(after(1, {{kEccErrors, "umc", "uncorrectable", 1}}), "uncorrectable_ecc");
  EXPECT_EQ(after(1, {}), "uncorrectable_ecc");
  EXPECT_EQ(after(1, {{kEccErrors, "umc", "uncorrectable", 0}}), "ok");
  EXPECT_EQ(after(1, {}, /*present=*/false), "gone");
  EXPECT_EQ(after(1, {{kPower}}), "ok");
}

TEST_F(Examining, AFewRetiredPagesAreNoFault) {
  EXPECT_EQ(after(1, {{kRetiredPages, "retired", "", 100}, {kRetiredPages, "pending", "", 0}}), "ok");
  EXPECT_EQ(after(1, {{kRetiredPages, "retired", "", 101}}), "retired_pages");
  EXPECT_EQ(after(1, {{kRetiredPages, "failed", "", 1}}), "retired_pages");
}

TEST_F(Examining, OnlyANewResetCountsAndOnlyForHalfAnHour) {
  EXPECT_EQ(after(1, {{kResets, "", "", 2}}), "ok");
  EXPECT_EQ(after(1, {{kResets, "", "", 0}}), "ok");
  EXPECT_EQ(after(1, {{kResets, "", "", 1}}), "reset");
  EXPECT_EQ(after(1800, {{kResets, "", "", 1}}), "reset");
  EXPECT_EQ(after(1, {{kResets, "", "", 1}}), "ok");
}

TEST_F(Examining, ALinkThatIsIdleOrInANarrowSlotIsNotDegraded) {
  const auto link = [](double lanes, double slot, double busy) {
    return std::vector<Sample>{{kPcieLanes, "", "", lanes},
                               {kPcieMaxLanes, "", "", 16},
                               {kPcieSlotLanes, "", "", slot},
                               {kBusy, "", "", busy}};
  };
  for (const auto& samples : {link(1, 16, 0), link(1, 16, 0), link(8, 8, 1), link(8, 8, 1), link(8, 16, 1)}) {
    EXPECT_EQ(after(60, samples), "ok");
  }
  EXPECT_EQ(after(60, link(8, 16, 1)), "pcie_degraded");
  EXPECT_EQ(after(60, link(8, 16, 0)), "pcie_degraded");
  EXPECT_EQ(after(1, link(16, 16, 0)), "ok");
}

TEST_F(Examining, AnXgmiLinkThatWasNeverUpIsNotLost) {
  EXPECT_EQ(after(1, {{kXgmiLinkUp, "0", "", 0}, {kXgmiLinkUp, "1", "", 1}}), "ok");
  EXPECT_EQ(after(1, {{kXgmiLinkUp, "0", "", 0}, {kXgmiLinkUp, "1", "", 0}}), "xgmi_link_down");
}

TEST_F(Examining, HeatMustLastAndThePowerCapIsNormal) {
  const auto throttled = [](double by_heat, double by_power) {
    return std::vector<Sample>{{kThrottledSeconds, "thermal_core", "", by_heat},
                               {kThrottledSeconds, "power", "", by_power}};
  };
  for (int minute = 0; minute < 20; ++minute) EXPECT_EQ(after(60, throttled(5 * minute, 60 * minute)), "ok");
  EXPECT_EQ(after(60, throttled(140, 1200)), "throttling");
  EXPECT_EQ(after(200, throttled(140, 1200)), "throttling");
  EXPECT_EQ(after(100, throttled(140, 1200)), "ok");
}

}  // namespace
}  // namespace wavemeter::health
