#include "collector/sources/queues/queue_progress.h"

#include <gmock/gmock.h>

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

struct Progress : ::testing::Test {
  static TimePoint at(Duration time) { return TimePoint(1h + time); }

  void read(Duration time, uint64_t written, uint64_t done, std::optional<QueueState> state = std::nullopt) {
    const std::vector<KernelWaves> passed(done - std::exchange(read_index, done), {1, 100});
    progress.observe({.time = at(time),
                      .indices = {written, done},
                      .state = state.value_or(written > done ? QueueState::kWorking : QueueState::kDrained),
                      .passed = passed},
                     stay);
  }

  WindowActivity window(Duration begin, Duration end) {
    WindowActivity activity;
    stay.take({at(begin), at(end)}, at(end), activity);
    return activity;
  }

  uint64_t read_index = 0;
  Stay stay{std::make_shared<const Tenant>(), 0, Source::kQueues, at(0ms)};
  QueueProgress progress = QueueProgress::created_at(at(0ms));
};

TEST_F(Progress, WorkThatEndsBetweenTwoReadsLeavesAFringePastItsSpan) {
  read(100ms, 1, 0);
  read(900ms, 2, 1);
  read(1004ms, 2, 2);
  read(3000ms, 2, 2);

  const WindowActivity busy = window(0s, 1s);
  ASSERT_EQ(busy.spans.size(), 1);
  EXPECT_EQ(busy.spans[0].begin, at(50ms));
  EXPECT_EQ(busy.spans[0].end, at(952ms));

  const WindowActivity next = window(1s, 2s);
  EXPECT_TRUE(next.spans.empty());
  EXPECT_EQ(next.uses.at(0).fringe, 4ms);
  EXPECT_EQ(window(2s, 3s).uses.at(0).fringe, 0ms);
}

TEST_F(Progress, WorkThatBeginsJustAfterAWindowLeavesItAFringe) {
  read(1002ms, 0, 0);
  read(1020ms, 1, 0);

  const WindowActivity before = window(0s, 1s);
  EXPECT_TRUE(before.spans.empty());
  EXPECT_EQ(before.uses.at(0).fringe, 18ms);
}

TEST_F(Progress, PacketsBehindAShutBarrierOnlyWait) {
  read(100ms, 1, 0, QueueState::kAtBarrier);
  read(1000ms, 9, 0, QueueState::kAtBarrier);

  const WindowActivity held = window(0s, 1s);
  EXPECT_TRUE(held.spans.empty());
  ASSERT_EQ(held.waits.size(), 1);
  EXPECT_EQ(held.waits[0].end - held.waits[0].begin, 950ms);
  EXPECT_EQ(held.uses.at(0).packets, 9);
}

TEST_F(Progress, WavesThatWerePassedAroundAnEdgeAreDividedByTime) {
  read(5ms, 1, 0);
  read(105ms, 11, 10);

  const WindowActivity first = window(0ms, 100ms);
  EXPECT_NEAR(first.uses.at(0).leeway.before_end, 950, 1e-6);
  EXPECT_NEAR(first.uses.at(0).leeway.after_end, 50, 1e-6);
  double rest = 0;
  for (const Launch& launch : window(100ms, 200ms).launches) rest += launch.waves.waves;
  EXPECT_NEAR(rest, 50, 1e-6);
}

}  // namespace
}  // namespace wavemeter::activity
