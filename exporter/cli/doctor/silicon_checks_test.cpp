#include "exporter/cli/doctor/silicon_checks.h"

#include <gmock/gmock.h>

#include <functional>

namespace wavemeter::cli {
namespace {

using counters::RawReading;
using protocol::Selects;
using ::testing::Contains;
using ::testing::ElementsAre;

enum Event { kClock, kBusy, kSqBusy, kValu };

RawReading reading(double seconds, uint64_t clock, uint64_t busy) {
  const uint64_t narrow = std::min(busy, counters::kNarrowCeiling);
  return {.time = TimePoint(from_seconds(seconds)),
          .events = {{{"grbm_count", "GRBM"}, false, {clock}},
                     {{"grbm_busy", "GRBM"}, false, {busy}},
                     {{"sq_busy_cycles", "SQ"}, false, {narrow, narrow / 2}},
                     {{"sq_insts_valu", "SQ"}, false, {narrow, narrow}}}};
}

std::vector<std::string> judged(const std::function<void(RawTrial&)>& change) {
  RawTrial trial{.fresh = reading(0, 200'000, 0), .rested = reading(1, 8'000'000, 0)};
  for (uint64_t second = 1; second <= 3; ++second) {
    trial.loaded.push_back(reading(static_cast<double>(second), second * 2'000'000'000, second * 2'000'000'000));
  }
  change(trial);
  std::vector<std::string> words;
  for (const Check& each : check_silicon(trial, "")) {
    words.push_back(each.name + " " + std::string(name_of(each.verdict)) + " " + each.reason);
  }
  return words;
}

TEST(SiliconChecks, PassAGpuThatDoesAsAssumed) {
  EXPECT_THAT(judged([](RawTrial&) {}), ElementsAre("saturation ok saturates", "free_running ok ok", "gfxoff ok kept"));
}

TEST(SiliconChecks, TellEachWayInWhichACellCanEnd) {
  EXPECT_THAT(judged([](RawTrial& t) { t.loaded[2].events[kSqBusy].values[0] = 5; }),
              Contains("saturation warn wraps"));
  EXPECT_THAT(judged([](RawTrial& t) { t.loaded.pop_back(); }), Contains("saturation skip not_filled"));
  EXPECT_THAT(judged([](RawTrial& t) { t.loaded[2].events[kSqBusy] = t.loaded[1].events[kSqBusy]; }),
              Contains("saturation fail lower_ceiling"));
}

TEST(SiliconChecks, FailAnEventThatRunsFreeOnlyIfItIsPublished) {
  EXPECT_THAT(judged([](RawTrial& t) { t.fresh.events[kValu].values[1] = 70'000; }),
              Contains("free_running fail runs_free"));
  EXPECT_THAT(judged([](RawTrial& t) { t.fresh.events[kValu] = {{"sq_insts_valu", "SQ"}, true, {70'000}}; }),
              Contains("free_running ok withheld"));
  EXPECT_THAT(judged([](RawTrial& t) { t.fresh = reading(0, 200'000, 100'000); }),
              Contains("free_running warn shared"));
}

TEST(SiliconChecks, TellWhatARestDid) {
  EXPECT_THAT(judged([](RawTrial& t) { t.rested = reading(1, 400'000'000, 0); }), Contains("gfxoff ok not_entered"));
  EXPECT_THAT(judged([](RawTrial& t) { t.rested = reading(1, 10, 0); }), Contains("gfxoff warn clears_counts"));
  EXPECT_THAT(judged([](RawTrial& t) { t.rested.selects = Selects::kCleared; }),
              Contains("gfxoff warn clears_selects"));
  EXPECT_THAT(judged([](RawTrial& t) { t.rested.selects = Selects::kForeign; }),
              Contains("gfxoff fail changes_selects"));
}

}  // namespace
}  // namespace wavemeter::cli
