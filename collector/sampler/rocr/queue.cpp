#include "collector/sampler/rocr/queue.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace wavemeter::rocr {
namespace {

constexpr uint32_t kSlots = 64;
constexpr size_t kSignalDword = 14;

uint32_t header_of(hsa_packet_type_t type) {
  constexpr uint32_t kSystem = HSA_FENCE_SCOPE_SYSTEM;
  return static_cast<uint32_t>(type) | 1U << HSA_PACKET_HEADER_BARRIER |
         kSystem << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE | kSystem << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

uint64_t to_ticks(Duration duration) {
  static const uint64_t kPerSecond = [] {
    uint64_t frequency = 0;
    ROCR(hsa_system_get_info)(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &frequency);
    return frequency;
  }();
  return static_cast<uint64_t>(to_seconds(duration) * static_cast<double>(kPerSecond)) + 1;
}

}  // namespace

Result<std::unique_ptr<Queue>> Queue::create(hsa_agent_t gpu, std::function<void(const Error&)> on_error) {
  std::unique_ptr<Queue> queue(new Queue);
  queue->on_error_ = std::move(on_error);
  const auto report = [](hsa_status_t status, hsa_queue_t*, void* self) {
    if (const auto fine = check(status, "the GPU refused a packet"); !fine) {
      static_cast<Queue*>(self)->on_error_(fine.error());
    }
  };
  // The priority stays at its default: a high one has hung tenants' jobs under AMD's own sampler.
  auto done =
      check(ROCR(hsa_queue_create)(gpu, kSlots, HSA_QUEUE_TYPE_SINGLE, report, queue.get(), 0, 0, &queue->queue_),
            "creating a queue");
  if (done) done = check(ROCR(hsa_signal_create)(0, 0, nullptr, &queue->done_), "creating a signal");
  if (!done) return Failure(done.error());
  return queue;
}

Queue::~Queue() {
  if (queue_ != nullptr) ROCR(hsa_queue_destroy)(queue_);
  if (done_.handle != 0) ROCR(hsa_signal_destroy)(done_);
}

void Queue::add(hsa_packet_type_t type, const Packet& packet) {
  last_index_ = ROCR(hsa_queue_add_write_index_relaxed)(queue_, 1);
  uint32_t* slot = static_cast<uint32_t*>(queue_->base_address) + (last_index_ % queue_->size) * packet.size();
  // The header makes the packet live, so it goes in last.
  std::copy(packet.begin() + 1, packet.end(), slot + 1);
  std::atomic_ref(*slot).store(packet[0] | header_of(type), std::memory_order_release);
}

bool Queue::run(Duration leisure, Duration patience) {
  // A vendor packet's own signal can fire before its results are visible; a barrier's cannot.
  start(HSA_PACKET_TYPE_BARRIER_AND, {});
  std::this_thread::sleep_for(leisure);
  return wait(patience);
}

void Queue::start(hsa_packet_type_t type, Packet last) {
  ROCR(hsa_signal_store_screlease)(done_, 1);
  last[kSignalDword] = static_cast<uint32_t>(done_.handle);
  last[kSignalDword + 1] = static_cast<uint32_t>(done_.handle >> 32);
  add(type, last);
  ROCR(hsa_signal_store_screlease)(queue_->doorbell_signal, static_cast<hsa_signal_value_t>(last_index_));
}

bool Queue::looks_empty() const { return ROCR(hsa_queue_load_read_index_scacquire)(queue_) > last_index_; }

bool Queue::wait(Duration patience) {
  // A wait may end early, and says so only through the value that it returns.
  const TimePoint deadline = Clock::now() + patience;
  for (Duration left = patience; left > Duration::zero(); left = deadline - Clock::now()) {
    if (ROCR(hsa_signal_wait_scacquire)(done_, HSA_SIGNAL_CONDITION_LT, 1, to_ticks(left), HSA_WAIT_STATE_BLOCKED) <
        1) {
      return true;
    }
  }
  return ROCR(hsa_signal_load_scacquire)(done_) < 1;
}

}  // namespace wavemeter::rocr
