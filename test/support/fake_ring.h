#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include "test/support/fake_kfd.h"

namespace wavemeter::testing {

// An AQL queue in memory as ROCr lays it out. It also plays the command processor's part.
class FakeRing {
 public:
  static constexpr uint32_t kSlots = 256;
  static constexpr size_t kBytes = size_t{kSlots} * 64;

  FakeRing(void* queue_page, void* ring)
      : queue_(new (queue_page) Queue{}), packets_(new (ring) std::array<Packet, kSlots>{}) {
    // The start of hsa_queue_t: its type and features, its ring, a doorbell and its size.
    queue_->indices.before = {uint64_t{1} << 32, reinterpret_cast<uintptr_t>(ring), 0, kSlots};
  }

  QueueMemory& indices() const { return queue_->indices; }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(*packets_)); }

  void dispatch(uint32_t work_items, uint16_t workgroup) {
    push(Packet{.header = kDispatch,
                .dimensions = 1,
                .workgroup = {workgroup, 1, 1},
                .grid = {work_items, 1, 1},
                .kernel = descriptor_.data()});
  }

  // It is met only by complete().
  void barrier() {
    signal_.value = 1;
    push(Barrier{.dependencies = {&signal_}});
  }

  // A retired packet loses its type and keeps its body.
  void complete() {
    signal_.value = 0;
    for (uint64_t index = indices().read; index < indices().write; ++index) slot(index).header = kInvalid;
    std::atomic_thread_fence(std::memory_order_release);
    indices().read = indices().write;
  }

 private:
  static constexpr uint16_t kInvalid = 1;
  static constexpr uint16_t kDispatch = 2;
  static constexpr uint16_t kBarrierAnd = 3;

  struct Queue {
    QueueMemory indices;
    uint32_t read_index_offset = offsetof(QueueMemory, read);
  };
  struct alignas(64) Signal {
    int64_t kind = 1;
    volatile int64_t value = 0;
  };
  struct alignas(64) Packet {
    uint16_t header = kInvalid;
    uint16_t dimensions = 0;
    std::array<uint16_t, 4> workgroup{};
    std::array<uint32_t, 3> grid{};
    std::array<uint32_t, 2> segments{};
    const void* kernel = nullptr;
    std::array<uint64_t, 3> rest{};
  };
  struct Barrier {
    uint64_t header = kBarrierAnd;
    std::array<const Signal*, 7> dependencies{};
  };
  static_assert(sizeof(Packet) == 64 && offsetof(Packet, kernel) == 32);

  Packet& slot(uint64_t index) const { return (*packets_)[index % kSlots]; }

  void push(const Barrier& barrier) const { push(std::bit_cast<Packet>(barrier)); }
  void push(const Packet& packet) const {
    slot(indices().write) = packet;
    std::atomic_thread_fence(std::memory_order_release);
    indices().write = indices().write + 1;
  }

  Signal signal_;
  alignas(64) std::array<std::byte, 64> descriptor_{};
  Queue* queue_;
  std::array<Packet, kSlots>* packets_;
};

}  // namespace wavemeter::testing
