#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <numeric>

#include "collector/accounting/device_book.h"
#include "collector/sources/counters/device_counter.h"
#include "collector/sources/counters/helper_program.h"
#include "collector/sources/counters/holds.h"
#include "test/support/heap_meter.h"
#include "test/support/temp_tree.h"

namespace wavemeter::counters {
namespace {

using namespace std::chrono_literals;
using protocol::Command;
using protocol::Reason;
using protocol::Selects;
using ::testing::Contains;
using ::testing::Not;
using ::testing::StartsWith;

Candidate radeon() {
  return {.device = {.gpu = "0000:03:00.0",
                     .target = "gfx1201",
                     .render_minor = 128,
                     .compute = ComputeNode{
                         .shader_engines = 4, .arrays_per_engine = 2, .compute_units = 64, .max_clock_mhz = 2400}}};
}

Candidate instinct() {
  return {.device = {.gpu = "0000:03:00.0",
                     .target = "gfx90a",
                     .render_minor = 128,
                     .compute = ComputeNode{.shader_engines = 8, .compute_units = 104, .queue_slots = 24}}};
}

enum class Load { kNone, kPending, kSubmitted };

WindowActivity activity_of(Load load) {
  if (load == Load::kNone) return {};
  return {.uses = {{.packets = load == Load::kSubmitted ? 1U : 0U, .packets_known = true}}, .spans = {{}}};
}

// Plays the sampler for one device whose events fit one pass. Every cell of an event has the same value.
class Bench {
 public:
  static constexpr Duration kReadTime = 400us;

  Bench(const Candidate& candidate, const std::vector<std::string>& events, const protocol::Reply& opened = {},
        const WindowActivity& tenants = {})
      : counter(candidate, {.events = events}, now), clock_gated(opened.clock_gated) {
    plan_ = make_recipe(candidate.device, {.events = events}, findings_of(opened)).plan;
    results_.resize(plan_->passes[0].result_bytes);
    EXPECT_EQ(answer(opened), Command::kOpen);
    EXPECT_EQ(answer({}, tenants), Command::kStart);
  }

  void advance(std::string_view event, uint64_t by) {
    const PlannedEvent& planned = *std::ranges::find(
        plan_->passes[0].events, event, [](const PlannedEvent& each) -> std::string_view { return each.event.name; });
    for (size_t cell = 0; cell < planned.offsets.size(); ++cell) {
      const uint64_t value = std::min(planned.cell(results_, cell) + by, planned.narrow ? kNarrowCeiling : UINT64_MAX);
      std::memcpy(&results_[planned.offsets[cell]], &value, sizeof value);
    }
  }

  void wipe() { std::ranges::fill(results_, std::byte{0}); }

  std::optional<Command> answer(protocol::Reply reply = {}, const WindowActivity& activity = {}) {
    const auto request = counter.next_request(now, false);
    if (!request) return std::nullopt;
    const bool clears = request->command == Command::kReadAndStart;
    reply.submitted = now;
    reply.completed = reply.started = clears ? now + kReadTime : now;
    reply.clock_gated = clock_gated;
    counter.accept(reply, results_, now);
    if (clears || request->command == Command::kStart) wipe();
    for (WindowQueue& windows = counter.reader().windows(); windows.front() != nullptr; windows.pop()) {
      sums_.add(counter.settle(activity, true));
    }
    return request->command;
  }

  void window(Duration length = 100ms, Load load = Load::kNone) {
    now += length;
    answer({}, activity_of(load));
  }

  EventTotals totals(std::string_view event) const {
    EventTotals found = *counter.snapshot().find(event);
    for (const auto& [counts, counted] : sums_.in_full()) {
      if (counts.layout->event == event) std::tie(found.counts, found.counted) = std::tie(counts, counted);
    }
    return found;
  }
  uint64_t first_cell(std::string_view event) const { return totals(event).counts.values.at(0); }
  std::string reason(std::string_view collector = "counters") const {
    std::vector<SourceStatus> statuses;
    counter.add_statuses(std::nullopt, statuses);
    return std::ranges::find(statuses, collector, &SourceStatus::collector)->reason;
  }

  TimePoint now{1h};
  DeviceCounter counter;
  bool clock_gated;

 private:
  std::shared_ptr<const Plan> plan_;
  std::vector<std::byte> results_;
  accounting::EventTotals sums_;
};

RC_GTEST_PROP(Saturation, NeverComesToLoadsThatJumpAboutBelowThreeQuartersOfTheBound, ()) {
  constexpr uint64_t kMostInAWindow = 8 * 300'000'000ULL;  // instructions a clock, and clocks with boost
  const auto advances = *rc::gen::container<std::vector<uint64_t>>(
      rc::gen::resize(rc::kNominalSize, rc::gen::inRange<uint64_t>(0, kMostInAWindow * 3 / 4)));
  Bench bench(radeon(), {"sq_instructions", "grbm_count"});
  bench.window();
  for (const uint64_t advance : advances) {
    bench.advance("sq_instructions", advance);
    bench.advance("grbm_count", advance);
    bench.window();
  }
  const uint64_t sum = std::accumulate(advances.begin(), advances.end(), uint64_t{0});
  RC_ASSERT(bench.first_cell("sq_instructions") == sum);
  RC_ASSERT(bench.first_cell("grbm_count") == sum);
}

TEST(Saturation, IsClearedSeldomAndTheTimeThatTakesIsNotCounted) {
  Bench bench(radeon(), {"sq_busy_cycles"});
  for (int window = 0; window < 600; ++window) {
    bench.advance("sq_busy_cycles", 240'000'000);
    bench.window();
  }
  const auto clears = static_cast<int64_t>(bench.counter.snapshot().restarts.at("ceiling"));
  EXPECT_EQ(bench.first_cell("sq_busy_cycles"), 600 * 240'000'000ULL);
  EXPECT_LE(clears, 40) << "34 would be the fewest";
  EXPECT_EQ(bench.totals("sq_busy_cycles").counted, 60s - clears * Bench::kReadTime);
}

TEST(Saturation, IsClearedAtRestSoThatBurstsLoseNothing) {
  Bench bench(radeon(), {"sq_busy_cycles"});
  for (int window = 0; window < 100; ++window) {
    const bool busy = window % 10 < 6;
    if (busy) bench.advance("sq_busy_cycles", 240'000'000);
    bench.now += 100ms;
    EXPECT_EQ(bench.answer(), window % 10 == 8 ? Command::kReadAndStart : Command::kRead) << window;
  }
}

TEST(Saturation, DropsTheWindowOnlyForAnEventThatReachedItsCeiling) {
  Bench bench(radeon(), {"sq_waves", "sq_insts_valu"});
  for (const uint64_t instructions : {1'000'000'000ULL, 5'000'000'000ULL, 10ULL}) {
    bench.advance("sq_waves", 10);
    bench.advance("sq_insts_valu", instructions);
    bench.window(instructions > kNarrowCeiling ? 500ms : 100ms);
  }
  EXPECT_EQ(bench.first_cell("sq_waves"), 30U);
  EXPECT_EQ(bench.first_cell("sq_insts_valu"), 1'000'000'010U);
  EXPECT_EQ(bench.totals("sq_insts_valu").dropped, 1U);
  EXPECT_EQ(bench.totals("sq_insts_valu").counted, 200ms - Bench::kReadTime);
}

TEST(AGatedClock, WithholdsEventsThatMoveAndIgnoresWhatTheyDo) {
  Bench bench(radeon(), {"sq_waves", "sq_wave_cycles", "gl2c_hit"}, {.clock_gated = true});
  EXPECT_EQ(bench.counter.snapshot().window, 100ms);
  for (const uint64_t garbage : {uint64_t{1} << 60, -uint64_t{5}}) {
    bench.advance("sq_waves", 10);
    bench.advance("gl2c_hit", garbage);
    bench.window();
  }
  EXPECT_EQ(bench.first_cell("sq_waves"), 20U);
  EXPECT_TRUE(bench.totals("gl2c_hit").stuck && !bench.totals("gl2c_hit").published);
  EXPECT_EQ(bench.reason("power_state"), "events_stuck");

  bench.clock_gated = false;
  bench.advance("gl2c_hit", 7);
  bench.window();
  EXPECT_EQ(bench.first_cell("gl2c_hit"), 7U);
  EXPECT_EQ(bench.reason("power_state"), "ok");
}

TEST(Gfxoff, IsNoOtherProfilerAndLosesOnlyWindowsWithWork) {
  for (const Selects selects : {Selects::kCleared, Selects::kOurs, Selects::kUnread}) {
    Bench bench(radeon(), {"grbm_count"}, {.clock_gated = true});
    for (int sleep = 0; sleep < 10; ++sleep) {
      bench.advance("grbm_count", 1000);
      bench.window();
      bench.wipe();
      bench.now += 100ms;
      bench.answer({.selects = selects}, activity_of(sleep < 3 ? Load::kSubmitted : Load::kNone));
      EXPECT_EQ(bench.reason(), "ok");
      EXPECT_EQ(bench.answer(), Command::kStart);
    }
    EXPECT_EQ(bench.first_cell("grbm_count"), 10'000U);
    EXPECT_EQ(bench.totals("grbm_count").counted, 1700ms);
    EXPECT_EQ(bench.counter.snapshot().dropped_windows, (Reader::Tally{{"gfxoff", 3}}));
  }
}

TEST(OlderQueues, WithholdSqUntilTheirProcessesAreGone) {
  const WindowActivity old{.uses = {{.process = {.pid = 5}}}};
  const WindowActivity both{.uses = {{.process = {.pid = 5}}, {.process = {.pid = 6}}}};
  const WindowActivity young{.uses = {{.process = {.pid = 6}}}};
  Bench bench(instinct(), {"sq_waves", "gl2c_hit"}, {.profiler = {.misses_queues_before = TimePoint(1h)}}, old);
  for (const WindowActivity& tenants : {old, both, young}) {
    EXPECT_EQ(bench.counter.snapshot().find("sq_waves"), nullptr);
    EXPECT_EQ(bench.reason("profiler_ioctl"), "older_queues");
    bench.advance("sq_waves", 10);
    bench.advance("gl2c_hit", 10);
    bench.now += 1s;
    bench.answer({}, tenants);
  }
  EXPECT_EQ(bench.first_cell("sq_waves"), 10U);
  EXPECT_EQ(bench.first_cell("gl2c_hit"), 30U);
}

TEST(Verdicts, TakeNoHeapInSteadyState) {
  Bench bench(radeon(), {"default"});
  const auto run = [&] {
    for (int window = 0; window < 5; ++window) {
      bench.advance("sq_waves", 10);
      bench.window();
    }
  };
  run();
  const uint64_t before = testing::heap_use.allocations;
  run();
  EXPECT_EQ(testing::heap_use.allocations, before);
  EXPECT_EQ(bench.first_cell("sq_waves"), 100U);
}

TEST(Stuck, NeedsLoadAndEndsWhenTheEventMoves) {
  Bench bench(radeon(), {"sq_waves", "gl2c_hit", "gl2c_ea_rdreq_32b"});
  for (int window = 0; window < 20; ++window) bench.window();
  EXPECT_TRUE(bench.totals("gl2c_hit").published);

  for (int window = 0; window < 2; ++window) {
    bench.advance("sq_waves", 1);
    bench.window();
  }
  EXPECT_TRUE(bench.totals("gl2c_hit").stuck);
  EXPECT_FALSE(bench.totals("gl2c_ea_rdreq_32b").published) << "it follows its block";

  bench.advance("gl2c_hit", 1);
  bench.window();
  EXPECT_TRUE(bench.totals("gl2c_hit").published);
  EXPECT_TRUE(bench.totals("gl2c_ea_rdreq_32b").published);
}

TEST(Stuck, IsSeenFromQueuesAloneWhereNothingCounts) {
  Bench bench(radeon(), {"sq_waves", "grbm_count"});
  for (int window = 0; window < 2; ++window) bench.window(100ms, Load::kSubmitted);
  EXPECT_TRUE(bench.totals("sq_waves").stuck);
  EXPECT_TRUE(bench.totals("grbm_count").stuck);
}

TEST(Stuck, PendingWorkCountsOnlyAgainstAnEventThatNeverMoved) {
  Bench bench(radeon(), {"sq_waves", "gl2c_hit"});
  bench.advance("gl2c_hit", 1);
  for (int window = 0; window < 100; ++window) bench.window(100ms, Load::kPending);
  EXPECT_TRUE(bench.totals("sq_waves").stuck);
  EXPECT_FALSE(bench.totals("gl2c_hit").stuck);
}

TEST(Stuck, IsNotSaidOfWavesUnderAKernelThatRunsForEver) {
  Bench bench(radeon(), {"sq_waves", "sq_busy_cycles"});
  for (int window = 0; window < 100; ++window) {
    bench.advance("sq_busy_cycles", 1000);
    bench.window();
  }
  EXPECT_FALSE(bench.totals("sq_waves").stuck);
}

TEST(WithoutTheProfilerIoctl, TaHasNoSeriesUntilItMoves) {
  Bench bench(instinct(), {"sq_waves", "ta_busy", "gl2c_hit"}, {.profiler = {protocol::ProfilerAccess::kNoIoctl}});
  bench.window(1s);
  EXPECT_EQ(bench.counter.snapshot().find("sq_waves"), nullptr);
  EXPECT_TRUE(bench.totals("gl2c_hit").published);
  EXPECT_FALSE(bench.totals("ta_busy").published);
  bench.advance("ta_busy", 1);
  bench.window(1s);
  EXPECT_TRUE(bench.totals("ta_busy").published);
}

TEST(Resets, LoseOneWindowAndStartTheCountersAgain) {
  for (const bool cleared : {false, true}) {
    Bench bench(radeon(), {"grbm_count"});
    bench.advance("grbm_count", 1000);
    bench.window();
    if (!cleared) bench.advance("grbm_count", -uint64_t{600});
    bench.now += 100ms;
    bench.answer({.selects = cleared ? Selects::kCleared : Selects::kOurs});
    EXPECT_EQ(bench.answer(), Command::kStart);
    bench.advance("grbm_count", 5);
    bench.window();
    EXPECT_EQ(bench.first_cell("grbm_count"), 1005U);
    EXPECT_EQ(bench.counter.snapshot().dropped_windows.at("reset"), 1U);
  }
}

TEST(Resets, ThatKeepComingMeanAnotherProfiler) {
  Bench bench(radeon(), {"grbm_count"});
  for (int reset = 0; reset < 3; ++reset) {
    bench.answer();
    bench.advance("grbm_count", 1000);
    bench.window();
    EXPECT_EQ(bench.reason(), "ok");
    bench.advance("grbm_count", -uint64_t{600});
    bench.window();
  }
  EXPECT_EQ(bench.reason(), "other_profiler");
  EXPECT_EQ(bench.answer(), Command::kClose) << "with no STOP";
  bench.now += 9s;
  EXPECT_EQ(bench.answer(), std::nullopt);
  bench.now += 1s;
  EXPECT_EQ(bench.answer(), Command::kOpen);
}

TEST(Faults, ThatAreFarApartNeverQuarantine) {
  Troubles troubles;
  TimePoint now{1h};
  for (int fault = 0; fault < 10; ++fault, now += 11min) {
    troubles.record({Reason::kGpuReset}, now);
    EXPECT_TRUE(troubles.forbids(now + 1s));
    EXPECT_FALSE(troubles.forbids(now + 2s));
  }
}

TEST(Obstacles, KeepEveryPacketFromADevice) {
  Candidate unknown = radeon();
  unknown.device.target = "gfx1010";
  Candidate guest = instinct();
  guest.virtual_function = true;
  for (const Candidate& candidate : {unknown, guest}) {
    DeviceCounter counter(candidate, {}, {});
    EXPECT_FALSE(counter.next_request(TimePoint(1h), false));
    std::vector<SourceStatus> statuses;
    counter.add_statuses(std::nullopt, statuses);
    EXPECT_EQ(statuses.at(0).reason, candidate.virtual_function ? "virtual_function" : "unsupported_target");
  }
}

TEST(Obstacles, IncludeOldFirmwareOnGfx942UnlessOverruled) {
  const auto obstacle = [](const char* target, uint32_t firmware, config::MinFirmware guard = {}) {
    Device device = instinct().device;
    device.target = target;
    device.compute = {.shader_engines = 4, .compute_units = 38, .cp_firmware = firmware};
    return make_recipe(device, {.min_firmware = guard}, {}).obstacle.reason;
  };
  EXPECT_EQ(obstacle("gfx942", 185), Reason::kOldFirmware);
  EXPECT_EQ(obstacle("gfx942", 186), Reason::kOk);
  EXPECT_EQ(obstacle("gfx942", 177, config::MinFirmware::kOff), Reason::kOk);
  EXPECT_EQ(obstacle("gfx90a", 92), Reason::kOk);
}

TEST(Slots, TipOnlyWhereTheTenantsWouldFitAlone) {
  const SlotLimits limits{.processes = 8, .queues = 24};
  EXPECT_FALSE(sampler_would_tip(limits, {.kfd_processes = 7, .compute_queues = 22}));
  EXPECT_TRUE(sampler_would_tip(limits, {.kfd_processes = 8, .compute_queues = 8}));
  EXPECT_TRUE(sampler_would_tip(limits, {.kfd_processes = 1, .compute_queues = 23}));
  EXPECT_FALSE(sampler_would_tip(limits, {.kfd_processes = 9, .compute_queues = 23}));
}

TEST(Slots, FollowTheDriversSettings) {
  const testing::TempTree sysfs = {{"module/amdgpu/parameters/hws_max_conc_proc", "-1\n"},
                                   {"pci/enforce_isolation", "0 1\n"}};
  Device device = instinct().device;
  device.sysfs = sysfs.path("pci");
  EXPECT_EQ(read_slot_limits(sysfs.root(), device), (SlotLimits{13, 24}));
  sysfs.write("module/amdgpu/parameters/hws_max_conc_proc", "4\n");
  EXPECT_EQ(read_slot_limits(sysfs.root(), device).processes, 4U);
  device.partition = 1;
  EXPECT_EQ(read_slot_limits(sysfs.root(), device).processes, 1U);
}

TEST(Holds, ResumeEndsPausesButNotLoans) {
  Holds holds;
  const uint64_t loan = holds.lend("a");
  holds.pause("", TimePoint::max());
  EXPECT_EQ(holds.on("a"), Reason::kPaused);
  holds.resume("");
  EXPECT_EQ(holds.on("a"), Reason::kLent);
  EXPECT_EQ(holds.on("b"), Reason::kOk);
  holds.take_back(loan);
  EXPECT_EQ(holds.on("a"), Reason::kOk);
}

TEST(RocrEnvironment, ShowsEveryGpuAndPutsRocrFirst) {
  ::setenv("ROCR_VISIBLE_DEVICES", "0", 1);
  ::setenv("LD_LIBRARY_PATH", "/other", 1);
  const std::vector<std::string> variables = rocr_environment("/rocr/lib");
  EXPECT_THAT(variables, Contains("LD_LIBRARY_PATH=/rocr/lib:/other"));
  EXPECT_THAT(variables, Not(Contains(StartsWith("ROCR_VISIBLE_DEVICES="))));
}

}  // namespace
}  // namespace wavemeter::counters
