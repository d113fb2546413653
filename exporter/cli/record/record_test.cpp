#include <gmock/gmock.h>
#include <unistd.h>

#include "exporter/cli/record/recorder.h"

namespace wavemeter::recording {
namespace {

using namespace std::chrono_literals;

template <typename T>
std::vector<T> all_of(const std::vector<Entry>& entries) {
  std::vector<T> found;
  for (const Entry& entry : entries) {
    if (const T* each = std::get_if<T>(&entry)) found.push_back(*each);
  }
  return found;
}

class Cutter : public ::testing::Test {
 protected:
  void read(double time, KernelWaves passed, KernelWaves next) {
    const uint32_t one = 1;
    const size_t count = passed.waves > 0 ? 1 : 0;
    cutter.add_read({.previous = time - 0.002,
                     .time = time,
                     .passed = {&passed, count},
                     .launches = {&one, count},
                     .last = passed,
                     .next = next,
                     .working = next.waves > 0,
                     .recorded = true});
  }
  void add_windows(int from, int to) {
    for (int tenth = from; tenth < to; ++tenth) cutter.add_window({.begin = tenth / 10.0, .end = (tenth + 1) / 10.0});
  }
  std::vector<Window> due(double now) {
    std::vector<Entry> entries;
    cutter.take_due(now, entries);
    return all_of<Window>(entries);
  }

  WindowCutter cutter{1};
};

TEST_F(Cutter, HoldsWindowsUntilADispatchEndsAndThenSpreadsItsWavesOverThem) {
  read(0.051, {}, {1, 4000});
  add_windows(0, 2);
  EXPECT_THAT(due(0.21), ::testing::IsEmpty());
  read(0.251, {1, 4000}, {});
  add_windows(2, 4);
  const std::vector<Window> windows = due(0.41);
  ASSERT_EQ(windows.size(), 3);
  for (size_t at = 0; at < 3; ++at) {
    const Row& row = windows[at].kernels.at(0);
    EXPECT_NEAR(row.ran[kAtCompletion], at == 1 ? 2000 : 1000, 1);
    EXPECT_EQ(row.waves, at == 2 ? 4000 : 0);
    EXPECT_FALSE(windows[at].rough);
  }
  EXPECT_NEAR(windows[0].kernels[0].first[kAtCompletion], 0.05, 1e-6);
}

TEST_F(Cutter, AtLaunchADispatchRunsAfterTheIndexHasPassedIt) {
  read(0.051, {1, 1000}, {2, 50});
  read(0.151, {2, 50}, {3, 7});
  read(0.161, {3, 7}, {});
  add_windows(0, 3);
  const Row first = due(0.31).at(1).kernels.at(0);
  EXPECT_EQ(first.kernel, 1);
  EXPECT_NEAR(first.ran[kAtLaunch], 500, 1);
  EXPECT_EQ(first.ran[kAtCompletion], 0);
}

TEST_F(Cutter, WritesTheWindowsOfAVeryLongDispatchAsRough) {
  read(0.051, {}, {1, 4000});
  add_windows(0, 30);
  const std::vector<Window> windows = due(3.01);
  EXPECT_EQ(windows.size(), 15);
  EXPECT_THAT(windows, ::testing::Each(::testing::Field(&Window::rough, true)));
}

TEST_F(Cutter, LosesNoLaunchWhileWindowsStop) {
  for (int step = 1; step <= 60'000; ++step) read(step * 0.002, {1, 3}, {1, 3});
  std::vector<Entry> entries;
  cutter.take_all(121, entries);
  double waves = 0;
  for (const Window& window : all_of<Window>(entries)) waves += window.kernels.at(0).waves;
  EXPECT_EQ(waves, 180'000);
  EXPECT_GT(entries.size(), 1);
}

TEST(Recorder, NumbersOnlyItsSubjectsKernelsAndPoolsThosePastTheLimit) {
  Recorder recorder({}, "", [](int32_t pid) { return pid == ::getpid(); });
  const TimePoint start = Clock::now();
  recorder.start(start);
  const uint32_t one = 1;
  for (uint64_t step = 1; step <= kMostKernels + 10; ++step) {
    const KernelWaves passed{step * 64, 2};
    for (const int32_t pid : {::getpid(), 1}) {
      recorder.on_queue({.process = {pid},
                         .queue = static_cast<uint64_t>(pid),
                         .time = start + step * 1ms,
                         .since_last = 1ms,
                         .passed = {&passed, 1},
                         .launches = {&one, 1}});
    }
    if (step % 1000 == 0)
      recorder.on_window({}, {.begin = start + (step - 1000) * 1ms, .end = start + step * 1ms}, {}, {});
  }
  const std::vector<Entry> entries = recorder.take_all(start + 1h);
  EXPECT_EQ(all_of<Kernel>(entries).size(), kMostKernels);
  EXPECT_EQ(all_of<Process>(entries).size(), 1);
  double launches = 0;
  double pooled = 0;
  for (const Window& window : all_of<Window>(entries)) {
    EXPECT_FALSE(window.neighbours.empty());
    for (const Row& row : window.kernels) (row.kernel == kPooled ? pooled : launches) += row.launches;
  }
  EXPECT_EQ(launches, kMostKernels);
  EXPECT_EQ(pooled, 10);
}

}  // namespace
}  // namespace wavemeter::recording
