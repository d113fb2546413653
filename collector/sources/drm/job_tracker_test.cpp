#include "collector/sources/drm/job_tracker.h"

#include <gtest/gtest.h>

#include "test/support/temp_tree.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kMinor = 128;
constexpr int32_t kPid = 50;

class Jobs : public ::testing::Test, ProcessResolver {
 protected:
  Jobs() { context.devices.set({Device{.render_minor = kMinor}}); }

  uint64_t identify(const ProcessFacts& process) override { return process.key.pid; }
  void release(ProcessKey) override {}

  void start(uint64_t job, uint64_t ring, std::string_view name, Duration time) {
    JobEvent event{.kind = kJobQueued, .time_ns = static_cast<uint64_t>(time.count()), .seqno = job, .place = kMinor};
    event.pid = kPid;
    tracker.handle(event);
    event = {.kind = kJobRun, .time_ns = event.time_ns, .seqno = job, .place = ring};
    name.copy(event.ring_name, sizeof(event.ring_name));
    tracker.handle(event);
  }

  void finish(uint64_t job, Duration time) {
    tracker.handle({.kind = kJobDone, .time_ns = static_cast<uint64_t>(time.count()), .seqno = job});
  }

  // The time on shader rings and on the others.
  std::pair<Duration, Duration> take(Duration begin, Duration end) {
    tracker.advance(TimePoint(end));
    WindowActivity activity;
    context.stays.take(0, {TimePoint(begin), TimePoint(end)}, activity);
    const auto length = [](const std::vector<ActiveSpan>& spans) {
      Duration sum{};
      for (const ActiveSpan& span : spans) sum += span.end - span.begin;
      return sum;
    };
    return {length(activity.spans), length(activity.side_spans)};
  }

  static std::pair<Duration, Duration> times(Duration shaders, Duration side) { return {shaders, side}; }

  testing::TempTree procfs;
  Context context{{.procfs = procfs.root()}, *this};
  JobTracker tracker{context};
};

TEST_F(Jobs, GraphicsComputeAndUnknownRingsRunShaders) {
  Duration now = 1s;
  for (const char* name : {"gfx", "gfx_0.0.0", "gfx_low", "comp_1.0.0", "comp_0.1.0.0", "novel", ""}) {
    start(1, 7, name, now);
    finish(1, now + 30ms);
    EXPECT_EQ(take(now, now + 100ms), times(30ms, 0ms)) << name;
    now += 100ms;
  }
}

TEST_F(Jobs, VideoCopyAndPageTableRingsDoSideWork) {
  Duration now = 1s;
  for (const char* name : {"sdma0", "sdma1.2", "page0", "uvd", "uvd_enc_0.1", "vce0", "vcn_dec", "vcn_enc_0.0",
                           "vcn_unified_0", "jpeg_dec", "vpe"}) {
    start(1, 7, name, now);
    finish(1, now + 30ms);
    EXPECT_EQ(take(now, now + 100ms), times(0ms, 30ms)) << name;
    now += 100ms;
  }
}

TEST_F(Jobs, EachJobKeepsItsRingsKindAcrossWindows) {
  start(1, 7, "vcn_unified_0", 1010ms);
  start(2, 8, "gfx_0.0.0", 1020ms);
  start(3, 7, "vcn_unified_0", 1030ms);
  finish(2, 1060ms);
  EXPECT_EQ(take(1000ms, 1100ms), times(40ms, 90ms));
  finish(1, 1110ms);
  finish(3, 1125ms);
  EXPECT_EQ(take(1100ms, 1200ms), times(0ms, 25ms));
  EXPECT_EQ(tracker.tracked_jobs(), 0U);
}

}  // namespace
}  // namespace wavemeter::activity
