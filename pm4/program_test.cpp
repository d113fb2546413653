#include "pm4/program.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "pm4/decoder.h"
#include "pm4/meanings.h"
#include "pm4/operations.h"
#include "pm4/presets.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

using ::testing::IsSubstring;
using Operations = std::vector<Operation>;

uint32_t pick(size_t below) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<uint32_t>(0, static_cast<uint32_t>(below)));
}
uint32_t any_dword() { return pick(1 << 16) << 16 | pick(1 << 16); }
uint64_t any_address() { return uint64_t{pick(1 << 15)} << 32 | (any_dword() & ~3U); }

Operation any_operation() {
  switch (pick(6)) {
    case 0:
      return WriteRegister{reg::kShBase + pick(0x400), any_dword()};
    case 1:
      return WriteRegister{reg::kUconfigBase + pick(0x4000), any_dword()};
    case 2:
      return CopyRegister{pick(0x10000), any_address()};
    case 3:
      return AcquireMemory{any_address() >> 8, any_dword()};
    case 4:
      return RunOnXccs{static_cast<uint8_t>(pick(256)), pick(RunOnXccs::kMaxDwords + 1)};
    default:
      return PartialFlush{};
  }
}

Operations decode_all(const Generation& generation, const std::vector<uint32_t>& stream) {
  Operations operations;
  for (const Packet& packet : split_packets(stream)) {
    operations.push_back(decode_operation(generation, packet.dwords).value());
  }
  return operations;
}

TEST(Operations, DecodingAnEncodedStreamGivesThemBack) {
  EXPECT_TRUE(rc::check([] {
    const Generation& generation = *generations()[pick(generations().size())];
    Operations operations(pick(40));
    std::ranges::generate(operations, any_operation);
    const auto stream = encode(generation, operations);
    RC_ASSERT((decode_all(generation, stream) == operations) == true);

    size_t lines = 0;
    Decoder decoder(nullptr, [&](std::string_view) { ++lines; });
    decoder.decode({.dwords = stream});
    RC_ASSERT(lines == operations.size());
    RC_ASSERT(decoder.fault_count() == size_t{0});
  }));
}

TEST(Operations, APacketOfTheOtherGenerationIsNone) {
  for (const Operation& operation : Operations{CopyRegister{0xD040, 8}, AcquireMemory{1, 1}}) {
    EXPECT_FALSE(decode_operation(kGfx12, encode(kGfx9, {&operation, 1})));
  }
}

// A chip on which every register remembers the index under which it was read.
class Reads {
 public:
  struct Source {
    uint32_t xcc_mask, index, address;
  };

  Reads(const Generation& generation, const std::vector<uint32_t>& stream) {
    uint32_t index = 0;
    bool flushed = false;
    RunOnXccs guard;
    size_t guard_end = 0;
    for (const Packet& packet : split_packets(stream)) {
      const Operation operation = decode_operation(generation, packet.dwords).value();
      if (const auto* run = std::get_if<RunOnXccs>(&operation)) {
        guard = *run;
        guard_end = packet.offset + packet.length + run->dwords;
      } else if (const auto* write = std::get_if<WriteRegister>(&operation)) {
        if (write->address == reg::kGrbmGfxIndex) index = write->value;
      } else if (std::holds_alternative<PartialFlush>(operation)) {
        flushed = true;
      } else if (const auto* copy = std::get_if<CopyRegister>(&operation)) {
        if (generation.always_counts_grbm && !flushed) continue;
        const Source source{packet.offset < guard_end ? guard.mask : 0U, index, copy->address};
        RC_ASSERT(memory.emplace(copy->destination, source).second);
      }
    }
    RC_ASSERT(index == reg::kBroadcast);
  }

  std::map<uint64_t, Source> memory;
};

Topology any_topology(const Target& target) {
  Topology topology = example_topology(target);
  if (topology.xccs > 1) {
    const uint32_t xccs = 1U << pick(4);
    topology = {xccs, 4 * xccs, 1, 38 * xccs};
  }
  if (target.generation.has_wgps && pick(2) == 0) {
    topology.active_wgps.resize(topology.shader_engines * topology.arrays_per_engine);
    for (uint32_t& mask : topology.active_wgps) mask = pick(16);
    topology.active_wgps[pick(topology.active_wgps.size())] |= 2;
  }
  if (target.has_driver_channels()) topology.l2_channels = pick(33);
  return topology;
}

std::vector<Event> any_events(const Target& target, size_t most) {
  static std::map<const Target*, std::vector<Event>> known;
  auto& all = known[&target];
  if (all.empty()) all = events_of(target);
  std::vector<Event> events;
  if (pick(2) == 0) events.push_back(find_event(target, "grbm_count").value());
  for (size_t count = 1 + pick(most); count > 0; --count) {
    const Event& event = all[pick(all.size())];
    if (std::ranges::count(events, event) == 0) events.push_back(event);
  }
  return events;
}

void check_cell(const Location& cell, const Reads::Source& source, const Topology& topology) {
  using enum Dimension;
  const auto at = [&](Dimension dimension) { return static_cast<uint32_t>(std::max<int>(cell[dimension], 0)); };
  RC_ASSERT(source.xcc_mask == (topology.xccs > 1 ? 1U << at(kXcc) : 0U));
  RC_ASSERT((source.index & 0xFFFFFF) == (at(kSe) << 16 | at(kSa) << 8 | (4 * at(kWgp) + at(kCu) + at(kChannel))));
  if (cell.has(kWgp) && !topology.active_wgps.empty()) {
    RC_ASSERT((topology.active_wgps[at(kSe) * topology.arrays_per_engine + at(kSa)] >> at(kWgp) & 1U) == 1U);
  }
}

TEST(Program, ReadFillsEachCellOnceFromThePlaceThatTheLayoutNames) {
  EXPECT_TRUE(rc::check([] {
    const Target& target = targets()[pick(targets().size())];
    const Topology topology = any_topology(target);
    const auto events = plan_passes(target, any_events(target, 8)).front();
    const uint64_t address = any_address();
    const Program program = build_program(target, topology, events, address).value();
    const Reads reads(target.generation, program.read);

    size_t copies = 0;
    std::map<std::string, size_t> used_slots;
    for (const ResultRange& range : program.results) {
      const Slot& slot = find_block(target, range.event.block)->slots[used_slots[range.event.block]++];
      RC_ASSERT(std::set(range.cells.begin(), range.cells.end()).size() == range.offsets.size());
      for (size_t i = 0; i < range.cells.size(); ++i) {
        const uint64_t cell = address + range.offsets[i];
        RC_ASSERT(range.offsets[i] + 8 <= program.result_bytes);
        RC_ASSERT(reads.memory.at(cell).address == slot.low);
        if (range.bits == 64) RC_ASSERT(reads.memory.at(cell + 4).address == slot.high);
        check_cell(range.cells[i], reads.memory.at(cell), topology);
        copies += range.bits / 32;
      }
    }
    const bool adds_clock = target.generation.always_counts_grbm && !used_slots.contains("GRBM");
    RC_ASSERT(copies + (adds_clock ? 2 : 0) == reads.memory.size());
  }));
}

TEST(Passes, CoverEveryEventWithAsFewAsTheFullestBlockNeeds) {
  EXPECT_TRUE(rc::check([] {
    const Target& target = targets()[pick(targets().size())];
    const auto events = any_events(target, 40);
    const auto clock = std::ranges::count(events, "grbm_count", &Event::name);
    const auto passes = plan_passes(target, events);

    size_t needed = 1;
    for (const Block& block : target.blocks) {
      const size_t held = block.name == "GRBM" ? clock : 0;
      const size_t slots = block.slots.size() - held;
      needed = std::max(needed, (std::ranges::count(events, block.name, &Event::block) - held + slots - 1) / slots);
    }
    RC_ASSERT(passes.size() == needed);
    std::set<std::string> counted;
    for (const auto& pass : passes) {
      RC_ASSERT(build_program(target, example_topology(target), pass, 0).has_value());
      RC_ASSERT(std::ranges::count(pass, "grbm_count", &Event::name) == clock);
      for (const Event& event : pass) counted.insert(event.name);
    }
    RC_ASSERT(counted.size() == events.size());
  }));
}

Result<Program> build(std::string_view target_name, std::initializer_list<std::string_view> names,
                      const std::optional<Topology>& topology = {}, uint64_t address = 0) {
  const Target& target = *find_target(target_name);
  std::vector<Event> events;
  for (const std::string_view name : names) events.push_back(find_event(target, name).value());
  return build_program(target, topology.value_or(example_topology(target)), events, address);
}

std::string fault_of(const Result<Program>& program) { return program ? "" : program.error().message; }

TEST(Program, SkipsFusedOffWgpsAndKeepsTheOthersNumbers) {
  const Program program = build("gfx1200", {"sq_waves"}, Topology{1, 2, 2, 12, {0b1011, 0, 0b0001, 0b1100}}).value();
  std::string cells;
  for (const Location& cell : program.results[0].cells) {
    cells += fmt::format("{}.{}.{} ", cell[Dimension::kSe], cell[Dimension::kSa], cell[Dimension::kWgp]);
  }
  EXPECT_EQ(cells, "0.0.0 0.0.1 0.0.3 1.0.0 1.1.2 1.1.3 ");
}

TEST(Program, VerifyCopiesTheSelectsBehindTheResults) {
  const Program program = build("gfx942", {"sq_waves", "ta_busy", "gl2c_hit"}, {}, 0x1000).value();
  const uint32_t end = program.result_bytes;
  EXPECT_EQ(program.expected_selects, (std::vector<std::pair<uint32_t, uint32_t>>{{end, 4}, {end + 8, 17}}));
  EXPECT_EQ(program.buffer_bytes, end + 16);
  const Operations expected = {RunOnXccs{1, 21},
                               WriteRegister{reg::kGrbmGfxIndex, 0x60000000},
                               CopyRegister{0xD9C0, 0x1000 + end},
                               WriteRegister{reg::kGrbmGfxIndex, 0xA0000000},
                               CopyRegister{0xDB80, 0x1008 + end},
                               WriteRegister{reg::kGrbmGfxIndex, reg::kBroadcast}};
  EXPECT_TRUE(decode_all(kGfx9, program.verify) == expected);
}

TEST(Program, RefusesWhatAGpuCouldNotRun) {
  const std::vector<std::pair<Result<Program>, const char*>> cases = {
      {build("gfx1201", {"sq_waves", "grbm_count", "grbm_busy", "grbm_cp_busy"}), "block GRBM is full"},
      {build("gfx1201", {}), "no event"},
      {build("gfx1201", {"sq_waves"}, {}, 2), "not a multiple of 4"},
      {build("gfx1201", {"sq_waves"}, {}, (uint64_t{1} << 48) - 8), "below 2^48"},
      {build("gfx1201", {"sq_waves"}, Topology{2, 4, 2, 64}), "has one XCC"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 0, 2, 64}), "1 to 16 SEs"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 4, 0, 64}), "1 to 4 SAs"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 4, 2, 63}), "whole WGPs"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 4, 2, 64, {15}}), "one for each"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 1, 2, 16, {0, 0}}), "every WGP is fused off"},
      {build("gfx1201", {"sq_waves"}, Topology{1, 4, 2, 64, {}, 16}), "L2 channels is fixed"},
      {build("gfx1100", {"sq_waves"}, Topology{1, 6, 2, 96, {}, 33}), "at most 32 L2 channels"},
      {build("gfx942", {"sq_waves"}, Topology{0, 4, 1, 38}), "1 to 8 XCCs"},
      {build("gfx942", {"sq_waves"}, Topology{8, 4, 1, 304}), "divide evenly"},
      {build("gfx942", {"ta_busy", "ta_total_wavefronts", "tcp_total_accesses", "tcp_total_read", "tcp_total_write"},
             Topology{2, 32, 1, 512}),
       "16383 dwords"},
  };
  for (const auto& [program, cause] : cases) EXPECT_PRED_FORMAT2(IsSubstring, cause, fault_of(program));
}

TEST(Events, EachHasANameOfItsOwnAndAnIdThatFitsItsBlock) {
  for (const Target& target : targets()) {
    std::set<std::string> names;
    for (const Event& event : events_of(target)) {
      EXPECT_TRUE(names.insert(event.name).second) << target.name << " " << event.name;
      EXPECT_LT(event.id, 1U << find_block(target, event.block)->id_bits) << target.name << " " << event.name;
    }
  }
}

TEST(Events, GoByEitherNameInAnyCase) {
  const std::map<std::string_view, uint32_t> ids = {{"gfx906", 20}, {"gfx90a", 17}, {"gfx950", 21}, {"gfx1201", 41}};
  for (const auto& [target, id] : ids) {
    for (const char* name : {"gl2c_hit", "GL2C_HIT", "Tcc_Hit"}) {
      const Event event = find_event(*find_target(target), name).value();
      EXPECT_EQ(event.name, "gl2c_hit");
      EXPECT_EQ(event.id, id);
    }
  }
}

TEST(Presets, TheDefaultFitsOnePassAndLeavesOutWhatWrapsFastest) {
  for (const Target& target : targets()) {
    const auto events = events_of(target, *find_preset("default"));
    EXPECT_EQ(fault_of(build_program(target, example_topology(target), events, 0)), "") << target.name;
    for (const Event& event : events) {
      if (find_block(target, event.block)->bits() == 64) continue;
      EXPECT_GT(0x1p32 / (3e9 * event.max_step_per_clock), 0.1) << event.name << " wraps within a window at 3 GHz";
    }
  }
}

TEST(Presets, NameOnlyEventsThatExistAndHaveAMeaning) {
  for (const Preset& preset : presets()) {
    std::set<std::string> used;
    for (const Target& target : targets()) {
      for (const Event& event : events_of(target, preset)) used.insert(event.name);
    }
    std::string names = fmt::format("{} {} {}", preset.events[0], preset.events[1], preset.events[2]);
    std::ranges::replace(names, '|', ' ');
    for (const std::string_view name : split(names, ' ')) {
      EXPECT_TRUE(used.contains(std::string(name))) << preset.name << " " << name;
      EXPECT_NE(meaning_of(name), "") << name;
    }
  }
}

}  // namespace
}  // namespace wavemeter::pm4
