#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "emulator/gpu/engine.h"

namespace emu {

// What a reader of one event should have added up.
struct EventTruth {
  const Block* block = nullptr;
  std::string_view name;
  std::vector<uint64_t> cells;
  Nanos time = 0;
  // All that happened from its first START to its last READ, whether a counter saw it or not.
  uint64_t actual = 0;
  Nanos actual_time = 0;
};

// What keeps counters from counting.
struct Impairments {
  std::bitset<kBlockKinds> stuck_blocks;
  bool clock_gated = false;  // RDNA's perfmon clock
  bool operator==(const Impairments&) const = default;
};

struct Submissions {
  uint64_t starts = 0, reads = 0, stops = 0, dwords = 0;
};

// The registers of one device. Callers advance the engine first. Bad accesses throw a Violation.
class Counters {
 public:
  Counters(const Board& board, uint32_t xccs, Engine& engine);
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;

  void write(uint32_t xcc_mask, uint32_t address, uint32_t value);
  uint32_t read(uint32_t xcc, uint32_t address) const;
  // Points every XCC's GRBM_GFX_INDEX at all units again; returns whether it already did.
  bool restore_broadcast();

  void impair(const Impairments& impairments);
  void lose_state();  // as in a GPU reset
  void take_over();   // as another profiler's START
  void stop();

  std::map<EventId, EventTruth> truth() const;
  const Block* block(BlockKind kind) const;
  bool counting() const { return counting_; }

  Submissions submissions;

 private:
  enum class Part { kSelect, kLow, kHigh };
  struct Register {
    size_t block, slot;
    Part part;
  };
  struct Counted {
    Meter meter;
    Tally sampled{};  // what the registers show
    Tally seen{};     // the total at the last READ
    bool asked_for = false;
  };
  struct Witness {
    Meter meter;
    Nanos began = 0;
    uint64_t seen = 0;  // these two at the last READ
    Nanos time = 0;
  };
  struct Select {
    uint32_t value = 0;
    bool ever_written = false;
    const Counted* counted = nullptr;
  };

  const Register& register_at(uint32_t address) const;
  void write_select(uint32_t xcc, const Register& target, uint32_t value);
  void write_control(uint32_t value);
  void reset();
  void start();
  void sample(bool is_read);
  void attach_meters();
  Meter::Mode mode_of(const EventModel& model) const;
  void add_seen(std::map<EventId, EventTruth>& truth) const;

  const Board& board_;
  Engine& engine_;
  std::vector<Block> blocks_;
  std::unordered_map<uint32_t, Register> registers_;
  std::vector<std::vector<std::vector<Select>>> selects_;  // by block, slot and cell
  std::vector<uint32_t> index_;                            // by XCC
  std::map<EventId, Counted> counted_;
  std::set<EventId> selected_since_start_;
  std::map<EventId, EventTruth> earlier_truth_;
  std::map<EventId, Witness> witnesses_;
  Impairments impairments_;
  bool counting_ = false;
  Nanos started_ = 0;
  Nanos last_read_ = 0;
};

}  // namespace emu
