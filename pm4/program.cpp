// The streams follow AMD's aqlprofile packet for packet. Its repeated broadcasts look redundant, but GFX12 has hung
// on streams that were arranged otherwise.
#include "pm4/program.h"

#include <algorithm>

#include "base/text.h"
#include "pm4/operations.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

using Operations = std::vector<Operation>;

constexpr uint32_t kCellBytes = 8;
constexpr uint32_t kLineBytes = 256;
constexpr uint64_t kAddressLimit = uint64_t{1} << 48;

constexpr WriteRegister kBroadcast = {reg::kGrbmGfxIndex, reg::kBroadcast};

constexpr uint32_t kForceOnForEveryVmid = 0x1FFFF;
constexpr uint32_t kEveryCu = 0xFFFFFFFF;
constexpr std::string_view kGrbm = "GRBM";

// An event in its slot.
struct Counter {
  const Event* event;
  const Block* block;
  Slot slot;
  std::vector<Location> cells;  // within one XCC
};

uint32_t index_or_zero(const Location& cell, Dimension dimension) {
  return cell.has(dimension) ? static_cast<uint32_t>(cell[dimension]) : 0;
}

uint32_t instance_of(const Location& cell) {
  return index_or_zero(cell, Dimension::kCu) + index_or_zero(cell, Dimension::kChannel);
}

// GRBM_GFX_INDEX picks the cell's place on each level that it has, and broadcasts on the others.
WriteRegister point_at(const Block& block, const Location& cell) {
  using enum Dimension;
  uint32_t index = index_or_zero(cell, kSe) << reg::kSeShift | index_or_zero(cell, kSa) << reg::kSaShift |
                   index_or_zero(cell, kWgp) << reg::kWgpShift | instance_of(cell);
  if (!cell.has(kSe)) index |= reg::kEverySe;
  if (!cell.has(kSa)) index |= reg::kEverySa;
  const bool by_instance = cell.has(kWgp) || cell.has(kCu) || cell.has(kChannel) || block.read_at_instance_zero;
  if (!by_instance) index |= reg::kEveryInstance;
  return {reg::kGrbmGfxIndex, index};
}

Failure block_is_full(const Target& target, const Block& block, std::span<const Event> events) {
  std::string names;
  size_t count = 0;
  for (const Event& event : events) {
    if (event.block == block.name) names += fmt::format("{}{}", count++ == 0 ? "" : ", ", event.name);
  }
  return fail("block {} is full: on {} it counts {} events in one pass, and {} were asked for ({})", block.name,
              target.name, block.slots.size(), count, names);
}

Result<std::vector<Counter>> assign_slots(const Target& target, const Topology& topology,
                                          std::span<const Event> events) {
  std::vector<Counter> counters;
  for (const Event& event : events) {
    // Refuses a block or an id that the chip does not have.
    if (const auto checked = custom_event(target, event.name, event.block, event.id); !checked) {
      return fail("{}: {}", printable(event.name), checked.error().message);
    }
    const Block* block = find_block(target, event.block);
    const auto used = static_cast<size_t>(std::ranges::count(counters, block, &Counter::block));
    if (used == block->slots.size()) return block_is_full(target, *block, events);
    counters.push_back({&event, block, block->slots[used], cells_of(*block, topology)});
  }
  return counters;
}

class ProgramBuilder {
 public:
  ProgramBuilder(const Target& target, const Topology& topology, std::vector<Counter> counters, uint64_t address)
      : generation_(target.generation), topology_(topology), counters_(std::move(counters)), address_(address) {
    for (const Counter& counter : counters_) program_.results.push_back({*counter.event, counter.block->bits()});
  }

  Result<Program> build() && {
    const auto read_operations = read();
    if (!read_operations) return Failure(read_operations.error());
    program_.start = encode(generation_, start());
    program_.read = encode(generation_, *read_operations);
    program_.stop = encode(generation_, stop());
    program_.verify = encode(generation_, verify());
    if (address_ > kAddressLimit - program_.buffer_bytes) return fail("the result buffer must end below 2^48");
    return std::move(program_);
  }

 private:
  Operations start() const {
    const auto any_block = [&](auto has) {
      return std::ranges::any_of(counters_, [&](const Counter& counter) { return counter.block->*has != 0; });
    };
    const bool prologue = any_block(&Block::needs_sq_prologue);
    Operations out = {PartialFlush{}, kBroadcast};
    if (generation_.sets_rlc_clock) out.emplace_back(WriteRegister{reg::kRlcPerfmonClkCntl, 1});
    out.emplace_back(WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonReset});
    if (prologue) out.emplace_back(WriteRegister{reg::kSqPerfcounterCtrl, generation_.sq_prologue});
    if (generation_.forces_counting && (prologue || any_block(&Block::control))) {
      out.emplace_back(WriteRegister{reg::kSqPerfcounterCtrl2, kForceOnForEveryVmid});
    }
    for (const Counter& counter : counters_) select(counter, out);
    out.insert(out.end(), {kBroadcast, WriteRegister{reg::kComputePerfcountEnable, 1},
                           WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonReset},
                           WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonCount}, PartialFlush{}});
    return out;
  }

  void select(const Counter& counter, Operations& out) const {
    const Block& block = *counter.block;
    const bool by_instance = block.instances > 1 && block.scope != Scope::kWgpCu;
    for (uint32_t instance = 0; instance < instances_of(block, topology_); ++instance) {
      out.emplace_back(by_instance ? WriteRegister{reg::kGrbmGfxIndex, reg::kEverySe | reg::kEverySa | instance}
                                   : kBroadcast);
      out.emplace_back(WriteRegister{counter.slot.select, counter.event->id | block.select_mask});
      if (block.control == 0) continue;
      if (generation_.sets_sq_mask) out.emplace_back(WriteRegister{reg::kSqPerfcounterMask, kEveryCu});
      out.emplace_back(WriteRegister{block.control, generation_.sq_after_select});
    }
  }

  Result<Operations> read() {
    Operations out = {WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonCount | reg::kPerfmonSample}};
    for (uint32_t xcc = 0; xcc < topology_.xccs; ++xcc) {
      Operations body = {kBroadcast};
      if (generation_.always_counts_grbm) copy_first_grbm_slot(body);
      body.emplace_back(PartialFlush{});
      for (size_t i = 0; i < counters_.size(); ++i) copy_cells(counters_[i], xcc, program_.results[i], body);
      body.emplace_back(kBroadcast);
      if (!append_for_xcc(xcc, body, out)) {
        return fail("reading these events takes more than the {} dwords that one XCC can be given; ask for fewer",
                    RunOnXccs::kMaxDwords);
      }
    }
    // AMD's rounding, which can cover one line more than an unaligned buffer needs.
    const uint32_t bytes = program_.result_bytes = program_.buffer_bytes;
    const auto lines = static_cast<uint32_t>((address_ % kLineBytes + bytes) / kLineBytes);
    out.emplace_back(AcquireMemory{address_ / kLineBytes, lines + (bytes % kLineBytes != 0 ? 1 : 0)});
    return out;
  }

  // The first cell of the results then overwrites it.
  void copy_first_grbm_slot(Operations& out) const {
    const Slot& slot = std::ranges::find_if(counters_, [](auto& each) { return each.block->name == kGrbm; })->slot;
    out.insert(out.end(), {CopyRegister{slot.low, address_}, CopyRegister{slot.high, address_ + 4}});
  }

  void copy_cells(const Counter& counter, uint32_t xcc, ResultRange& range, Operations& out) {
    std::optional<uint32_t> instance;
    for (Location cell : counter.cells) {
      if (std::exchange(instance, instance_of(cell)) != instance_of(cell)) out.emplace_back(kBroadcast);
      const uint32_t offset = next_cell();
      out.emplace_back(point_at(*counter.block, cell));
      out.emplace_back(CopyRegister{counter.slot.low, address_ + offset});
      if (counter.slot.high != 0) out.emplace_back(CopyRegister{counter.slot.high, address_ + offset + 4});
      if (generation_.labels_xcc) cell[Dimension::kXcc] = static_cast<int16_t>(xcc);
      range.cells.push_back(cell);
      range.offsets.push_back(offset);
    }
  }

  Operations stop() const {
    const uint32_t sample = generation_.samples_at_stop ? reg::kPerfmonSample : 0;
    Operations out = {kBroadcast, WriteRegister{reg::kCpPerfmonCntl, reg::kPerfmonStop | sample}};
    if (generation_.sets_rlc_clock) out.emplace_back(WriteRegister{reg::kRlcPerfmonClkCntl, 0});
    out.emplace_back(PartialFlush{});
    return out;
  }

  Operations verify() {
    Operations body;
    for (const Counter& counter : counters_) {
      // The first CU of a GFX9 SE may be fused off, and a unit that is not there would look like a takeover.
      if (counter.block->scope == Scope::kEngineCu) continue;
      const uint32_t offset = next_cell();
      body.emplace_back(point_at(*counter.block, counter.cells.front()));
      body.emplace_back(CopyRegister{counter.slot.select, address_ + offset});
      program_.expected_selects.emplace_back(offset, counter.event->id & kSelectIdMask);
    }
    if (body.empty()) return body;
    body.emplace_back(kBroadcast);
    Operations out;
    append_for_xcc(0, body, out);
    return out;
  }

  // False where the body is longer than PRED_EXEC can say.
  bool append_for_xcc(uint32_t xcc, const Operations& body, Operations& out) const {
    if (topology_.xccs > 1) {
      const auto dwords = static_cast<uint32_t>(encode(generation_, body).size());
      if (dwords > RunOnXccs::kMaxDwords) return false;
      out.emplace_back(RunOnXccs{static_cast<uint8_t>(1U << xcc), dwords});
    }
    out.insert(out.end(), body.begin(), body.end());
    return true;
  }

  uint32_t next_cell() { return std::exchange(program_.buffer_bytes, program_.buffer_bytes + kCellBytes); }

  const Generation& generation_;
  const Topology& topology_;
  std::vector<Counter> counters_;
  uint64_t address_;
  Program program_;
};

}  // namespace

Result<Program> build_program(const Target& target, const Topology& topology, std::span<const Event> events,
                              uint64_t result_address) {
  if (const auto valid = validate(target, topology); !valid) return Failure(valid.error());
  if (events.empty()) return fail("there is no event to count");
  if (result_address % 4 != 0) return fail("the result address {:#x} is not a multiple of 4", result_address);
  std::vector<Event> counted(events.begin(), events.end());
  if (target.generation.always_counts_grbm && std::ranges::count(events, kGrbm, &Event::block) == 0) {
    counted.push_back(find_event(target, "grbm_count").value());
  }
  auto counters = assign_slots(target, topology, counted);
  if (!counters) return Failure(counters.error());
  auto program = ProgramBuilder(target, topology, std::move(*counters), result_address).build();
  if (program) program->results.resize(events.size());
  return program;
}

}  // namespace wavemeter::pm4
