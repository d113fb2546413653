#pragma once

#include <deque>
#include <optional>

#include "collector/sources/rings/cpu_budget.h"
#include "collector/sources/rings/kernel_facts.h"
#include "collector/sources/rings/kernel_tally.h"
#include "collector/sources/rings/packet.h"

namespace wavemeter::activity {

enum class QueueState : uint8_t { kDrained, kWorking, kAtBarrier, kPolling };

// What the rings of one process share. One in VRAM is read across the bus, at a cost that nobody has published.
struct RingOwner {
  TenantMemory memory;
  KernelFacts kernels;
  CpuBudget budget{0.02, std::chrono::milliseconds(100)};
};

// What all rings share.
struct RingCommons {
  CpuBudget budget{0.10, std::chrono::milliseconds(500)};
  KernelTally passed;  // by the latest read
  std::array<Packet, 512> chunk;
};

// Follows the packets of one AQL ring. It reads each soon after it is written, since a busy writer uses a slot again as
// soon as it is free, and reports it once the read index has passed it.
class RingReader {
 public:
  static constexpr uint64_t kMostSlots = uint64_t{1} << 17;

  struct Reading {
    PacketVerdict verdict = PacketVerdict::kOk;  // of the time since the last one
    QueueState state = QueueState::kDrained;
    Frontier frontier;
    uint64_t unread = 0;  // packets that the read index passed
  };

  // Nothing can be read of a ring whose address or size is impossible.
  RingReader(uint64_t address, uint64_t bytes, bool is_new);

  Reading read(RingOwner& owner, RingCommons& commons, uint64_t write_index, uint64_t read_index, bool has_wave32,
               TimePoint now);
  // For a queue that has gone without a last read: any of its known packets may have run.
  Frontier last_frontier() const;
  // How many of those are dispatches.
  uint64_t backlog() const;
  uint64_t slots() const { return slots_; }

 private:
  struct Dispatch {
    uint64_t kernel;
    double waves;  // 0 for any other packet
  };

  uint64_t slot_address(uint64_t index) const { return address_ + (index & (slots_ - 1)) * sizeof(Packet); }
  void restart_at(uint64_t index);
  PacketVerdict fetch(RingOwner& owner, RingCommons& commons, uint64_t end, uint64_t read_index, bool has_wave32);
  void pass(uint64_t read_index, KernelTally& passed, TimePoint now);
  QueueState judge(RingOwner& owner, uint64_t read_index, bool pending, bool may_look_up);
  Frontier frontier(bool next_may_run) const;

  uint64_t address_;
  uint64_t slots_;
  std::optional<uint64_t> first_;  // the index of the first of `waiting_`
  std::deque<Dispatch> waiting_;
  double waiting_waves_ = 0;
  KernelWaves last_;
  uint64_t last_index_ = 0;
  bool last_may_poll_ = false;
  TimePoint last_passed_;
  double pace_ = 0;  // the most waves that were lately passed between two reads
};

}  // namespace wavemeter::activity
