#include "collector/sources/queues/queue_progress.h"

#include <gmock/gmock.h>

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

struct Progress : ::testing::Test {
  static TimePoint at(Duration time) { return TimePoint(1h + time); }

  void read(Duration time, uint64_t written, uint64_t done) {
    IndexPair indices{};
    indices.write = written;
    indices.read = done;
    progress.observe(at(time), indices, false, stay);
  }

  WindowActivity window(Duration begin, Duration end) {
    WindowActivity activity;
    stay.take({at(begin), at(end)}, at(end), activity);
    return activity;
  }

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

}  // namespace
}  // namespace wavemeter::activity
