#include "collector/sources/sensors/sensor_monitor.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <thread>

#include "base/fd.h"
#include "test/support/sensor_rig.h"
#include "test/support/temp_tree.h"

namespace wavemeter::sensors {
namespace {

using namespace std::chrono_literals;
using enum Quantity;
using testing::TempTree;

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
