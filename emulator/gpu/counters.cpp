#include "emulator/gpu/counters.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "emulator/gpu/violation.h"

namespace emu {
namespace {

constexpr uint32_t kGrbmGfxIndex = 0xc200;
constexpr uint32_t kCpPerfmonCntl = 0xd808;
constexpr uint32_t kBroadcast = 0xE0000000;
constexpr uint32_t kIndexReservedBits = 0x1F000000;

constexpr uint32_t kStateReset = 0;
constexpr uint32_t kStateCount = 1;
constexpr uint32_t kStateStop = 2;
constexpr uint32_t kSampleBit = 1U << 10;

// Registers that a stream may write, and whose effects are not modelled.
bool is_plain_control(uint32_t address, const Board& board) {
  constexpr uint32_t kComputePerfcountEnable = 0x2e0b;
  constexpr uint32_t kSqCtrl = 0xd9e0;
  return address == kComputePerfcountEnable || address == kSqCtrl ||
         std::ranges::count(board.generation().own_controls, address) > 0;
}

}  // namespace

Counters::Counters(const Board& board, uint32_t xccs, Engine& engine)
    : board_(board), engine_(engine), blocks_(blocks_of(board, xccs)), index_(xccs, kBroadcast) {
  for (size_t at = 0; at < blocks_.size(); ++at) {
    const Block& block = blocks_[at];
    selects_.emplace_back(block.slots.size(), std::vector<Select>(block.cells.size()));
    for (size_t slot = 0; slot < block.slots.size(); ++slot) {
      registers_[block.slots[slot].select] = {at, slot, Part::kSelect};
      registers_[block.slots[slot].low] = {at, slot, Part::kLow};
      if (block.wide) registers_[block.slots[slot].low + 1] = {at, slot, Part::kHigh};
    }
  }
}

const Block* Counters::block(BlockKind kind) const {
  const auto found = std::ranges::find(blocks_, kind, &Block::kind);
  return found == blocks_.end() ? nullptr : &*found;
}

const Counters::Register& Counters::register_at(uint32_t address) const {
  const auto found = registers_.find(address);
  if (found == registers_.end()) reject("{} has no counter register {:#x}", board_.chip.name, address);
  return found->second;
}

void Counters::write(uint32_t xcc_mask, uint32_t address, uint32_t value) {
  if (address == kCpPerfmonCntl) return write_control(value);
  if (is_plain_control(address, board_)) return;
  if (address == kGrbmGfxIndex && (value & kIndexReservedBits) != 0) {
    reject("GRBM_GFX_INDEX {:#010x} has reserved bits set", value);
  }
  for (uint32_t xcc = 0; xcc < index_.size(); ++xcc) {
    if ((xcc_mask >> xcc & 1) == 0) continue;
    if (address == kGrbmGfxIndex) {
      index_[xcc] = value;
    } else {
      write_select(xcc, register_at(address), value);
    }
  }
}

void Counters::write_select(uint32_t xcc, const Register& target, uint32_t value) {
  const Block& block = blocks_[target.block];
  if (target.part != Part::kSelect) reject("a {} count register is written", block.name);
  selected_since_start_.insert({block.kind, block.event_of(value)});
  for (const size_t cell : block.cells_at(xcc, index_[xcc])) {
    selects_[target.block][target.slot][cell] = {.value = value, .ever_written = true};
  }
}

void Counters::write_control(uint32_t value) {
  const uint32_t state = value & ~kSampleBit;
  const bool samples = (value & kSampleBit) != 0;
  if (state > kStateStop) reject("{:#x} is no valid value for CP_PERFMON_CNTL", value);
  if (state == kStateReset) return reset();
  if (state == kStateCount && !counting_) start();
  if (samples) sample(state == kStateCount);
  if (state == kStateStop) {
    stop();
    ++submissions.stops;
  } else {
    ++(samples ? submissions.reads : submissions.starts);
  }
}

uint32_t Counters::read(uint32_t xcc, uint32_t address) const {
  const Register& source = register_at(address);
  const Block& block = blocks_[source.block];
  const std::vector<Select>& selects = selects_[source.block][source.slot];
  if (source.part == Part::kSelect) {
    const std::vector<size_t> cells = block.cells_at(xcc, index_[xcc]);
    return cells.empty() ? 0 : selects[cells.front()].value;
  }
  const std::optional<size_t> cell = block.cell_at(xcc, index_[xcc]);
  if (!cell) return 0;
  const Select& select = selects[*cell];
  if (!select.ever_written) {
    reject("{} slot {} is read but was never selected (GRBM_GFX_INDEX {:#010x})", block.name, source.slot, index_[xcc]);
  }
  const uint64_t count =
      select.counted == nullptr ? 0 : select.counted->meter.model.in_cell(select.counted->sampled, *cell);
  if (!block.wide) return static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
  return static_cast<uint32_t>(source.part == Part::kLow ? count : count >> 32);
}

bool Counters::restore_broadcast() {
  const bool already = std::ranges::all_of(index_, [](uint32_t index) { return index == kBroadcast; });
  std::ranges::fill(index_, kBroadcast);
  return already;
}

void Counters::reset() {
  stop();
  add_seen(earlier_truth_);
  for (auto& slots : selects_) {
    for (auto& cells : slots) {
      for (Select& select : cells) select.counted = nullptr;
    }
  }
  counted_.clear();
}

void Counters::start() {
  if (counted_.empty()) started_ = last_read_ = engine_.totals().time;
  for (size_t at = 0; at < blocks_.size(); ++at) {
    const Block& block = blocks_[at];
    for (auto& cells : selects_[at]) {
      for (Select& select : cells) {
        if (!select.ever_written) continue;
        const EventId event{block.kind, select.value & ~block.select_bits};
        auto found = counted_.find(event);
        if (found == counted_.end()) {
          const EventModel model(event.id, block, board_);
          const bool asked_for = selected_since_start_.contains(event);
          found = counted_.emplace(event, Counted{.meter = {model, mode_of(model)}, .asked_for = asked_for}).first;
          if (asked_for) witnesses_.try_emplace(event, Witness{{model, Meter::Mode::kPerfect}, started_});
        }
        select.counted = &found->second;
      }
    }
  }
  selected_since_start_.clear();
  counting_ = true;
  attach_meters();
}

void Counters::stop() {
  counting_ = false;
  attach_meters();
}

void Counters::attach_meters() {
  std::vector<Meter*> meters;
  meters.reserve(witnesses_.size() + counted_.size());
  for (auto& [event, witness] : witnesses_) meters.push_back(&witness.meter);
  for (auto& [event, counted] : counted_) {
    if (counting_) meters.push_back(&counted.meter);
  }
  engine_.watch(std::move(meters));
}

void Counters::sample(bool is_read) {
  for (auto& [event, counted] : counted_) counted.sampled = counted.meter.total;
  if (!is_read) return;
  last_read_ = engine_.totals().time;
  for (auto& [event, counted] : counted_) {
    counted.seen = counted.sampled;
    if (!counted.asked_for) continue;
    Witness& witness = witnesses_.at(event);
    witness.seen = std::accumulate(witness.meter.total.begin(), witness.meter.total.end(), uint64_t{0});
    witness.time = last_read_ - witness.began;
  }
}

// With the clock gated, few events count. Of the rest most read zero and some run free; which ones is invented.
Meter::Mode Counters::mode_of(const EventModel& model) const {
  if (impairments_.stuck_blocks[model.event.block]) return Meter::Mode::kStuck;
  const bool has_own_clock = model.event.block == kGrbm || model.name == "sq_waves" || model.name == "sq_busy_cycles";
  if (!impairments_.clock_gated || has_own_clock) return Meter::Mode::kCounting;
  return model.event.id % 4 == 3 ? Meter::Mode::kRunningFree : Meter::Mode::kStuck;
}

void Counters::impair(const Impairments& impairments) {
  if (std::exchange(impairments_, impairments) == impairments) return;
  for (auto& [event, counted] : counted_) counted.meter.mode = mode_of(counted.meter.model);
}

void Counters::lose_state() {
  reset();
  for (auto& slots : selects_) {
    for (auto& cells : slots) {
      for (Select& select : cells) select.value = 0;
    }
  }
}

void Counters::take_over() {
  constexpr uint32_t kForeignEvent = 61;
  reset();
  for (size_t at = 0; at < blocks_.size(); ++at) {
    for (auto& cells : selects_[at]) {
      std::ranges::fill(cells, Select{.value = kForeignEvent | blocks_[at].select_bits, .ever_written = true});
    }
  }
  selected_since_start_.clear();
  start();
}

void Counters::add_seen(std::map<EventId, EventTruth>& truth) const {
  for (const auto& [event, counted] : counted_) {
    if (!counted.asked_for) continue;
    const EventModel& model = counted.meter.model;
    EventTruth& sum = truth[event];
    sum.block = block(event.block);
    sum.name = model.name;
    sum.time += last_read_ - started_;
    sum.cells.resize(model.cells());
    for (size_t cell = 0; cell < sum.cells.size(); ++cell) sum.cells[cell] += model.in_cell(counted.seen, cell);
  }
}

std::map<EventId, EventTruth> Counters::truth() const {
  std::map<EventId, EventTruth> truth = earlier_truth_;
  add_seen(truth);
  for (auto& [event, sum] : truth) {
    sum.actual = witnesses_.at(event).seen;
    sum.actual_time = witnesses_.at(event).time;
  }
  return truth;
}

}  // namespace emu
