#include "collector/sources/counters/busy_time.h"

#include <gtest/gtest.h>

#include <array>

namespace wavemeter::counters {
namespace {

using namespace std::chrono_literals;

constexpr double kNominalHertz = 2e9;

struct Gpu {
  double busy = 0;  // the true share of time
  double busy_hertz = kNominalHertz;
  double idle_hertz = 3e8;
  std::optional<double> firmware;
  bool counted = true;
};

void run(BusyTime& time, const Gpu& gpu, int seconds) {
  const auto counts = [](const char* event, double cycles) {
    return EventCounts{std::make_shared<EventLayout>(EventLayout{event, {{}}}), {static_cast<uint64_t>(cycles)}};
  };
  const EventCounts busy = counts("grbm_busy", gpu.busy * gpu.busy_hertz);
  const EventCounts all = counts("grbm_count", gpu.busy * gpu.busy_hertz + (1 - gpu.busy) * gpu.idle_hertz);
  const std::array events = {&busy, &all};
  for (int second = 0; second < seconds; ++second) {
    time.note_firmware(gpu.firmware);
    time.add({.end = TimePoint(1s), .events = std::span(events).first(gpu.counted ? 2 : 0)}, 1s, kNominalHertz);
  }
}

double share_of(const Gpu& gpu) {
  BusyTime time;
  run(time, gpu, 300);
  return to_seconds(time.totals().busy) / to_seconds(time.totals().measured);
}

TEST(BusyTime, IsTheFirmwaresFigureWhateverTheClocksDo) {
  EXPECT_NEAR(share_of({.busy = 0.1, .firmware = 0.1}), 0.1, 1e-6);
  EXPECT_NEAR(share_of({.busy = 0.1, .idle_hertz = 0, .firmware = 0.1}), 0.1, 1e-6);
  EXPECT_NEAR(share_of({.busy = 0.9, .busy_hertz = 1.2e9, .firmware = 0.9}), 0.9, 1e-6);
  EXPECT_NEAR(share_of({.busy = 0.1, .firmware = 0.1, .counted = false}), 0.1, 1e-6);
}

TEST(BusyTime, DoesNotFollowFirmwareThatTheCyclesContradict) {
  EXPECT_EQ(share_of({.busy = 0, .firmware = 1}), 0);
  EXPECT_NEAR(share_of({.busy = 0.1, .idle_hertz = kNominalHertz, .firmware = 1}), 0.1, 1e-6);
  EXPECT_GT(share_of({.busy = 1, .firmware = 0}), 0.75);
}

TEST(BusyTime, ComesFromTheCyclesWhereTheFirmwareIsSilent) {
  EXPECT_NEAR(share_of({.busy = 0.1}), 0.1, 1e-6);
  BusyTime time;
  run(time, {.busy = 1, .busy_hertz = 1.5e9}, 1);
  run(time, {.busy = 0.5, .busy_hertz = 1.5e9}, 1);
  EXPECT_NEAR(to_seconds(time.totals().busy), 1.5, 1e-6) << "a throttled clock is learned";
  run(time, {.busy = 1, .counted = false}, 5);
  EXPECT_EQ(time.totals().measured, 2s);
  EXPECT_FALSE(time.totals().last_ratio);
}

}  // namespace
}  // namespace wavemeter::counters
