#include "emulator/preload/queue.h"

#include "emulator/preload/events.h"
#include "emulator/preload/gpu_memory.h"
#include "emulator/preload/link.h"
#include "emulator/preload/per_process.h"

namespace emu::preload {
namespace {

constexpr Nanos kBlockedRetry = 10 * kMillisecond;
// A run of a tenant's short kernels is retired in batches, since a thread cannot wake every few microseconds.
constexpr Nanos kShortestSleep = 500 * kMicrosecond;
constexpr uint64_t kCodePropertiesOffset = 56;
constexpr uint16_t kWave32Property = 1U << 10;

// In the context-save area's header, ROCr says where it wants to hear of errors.
constexpr uint64_t kErrorAddressOffset = 24;
constexpr uint64_t kErrorEventOffset = 32;
constexpr int kUnsupportedVendorPacket = 23;

}  // namespace

Queue::Queue(const kfd_ioctl_create_queue_args& args, uint64_t doorbell)
    : id_(args.queue_id),
      gpu_id_(args.gpu_id),
      ring_(args.ring_base_address),
      slots_(args.ring_size / Packet::kBytes),
      read_index_address_(args.read_pointer_address),
      save_area_(args.ctx_save_restore_address),
      doorbell_(doorbell),
      release_at_launch_(welcome().read_index_at_launch),
      states_durations_(is_tenant()) {
  // A doorbell holds the index of the last packet, so the first ring writes 0.
  store(doorbell_, ~uint64_t{0});
}

Nanos Queue::step() {
  if (stopped_ || suspended_) return kNever;
  rung_ = std::max(rung_, load<uint64_t>(doorbell_) + 1);
  Nanos due = retire();
  while (!stopped_ && fetch()) due = retire();
  if (stopped_) return kNever;
  if (states_durations_ && launched_.size() > 1) due = std::max(due, now() + kShortestSleep);
  return launched_.empty() && fetched_ < rung_ ? now() + kBlockedRetry : due;
}

Nanos Queue::retire() {
  for (; !launched_.empty(); launched_.pop_front()) {
    Launched& first = launched_.front();
    const Nanos time = now();
    if (time < first.span.begin) return first.span.begin;
    if (time >= first.span.end && first.poll && !first.poll->is_over()) spin_on(first);
    if (time >= first.span.end && first.transfer && !carry_out(*first.transfer)) {
      reject("a copy or fill reaches where there is no memory", wire::kMemoryFault, first.transfer->destination);
      return kNever;
    }
    if (release_at_launch_ || time >= first.span.end) release(first.index);
    if (time < first.span.end) return first.span.end;
    complete(first.signal, first.span);
  }
  return kNever;
}

void Queue::spin_on(Launched& poller) {
  const wire::Message reply = call_node(wire::message(wire::kRunKernels, id_, wire::Kernel{.goes_on = true}));
  if (reply.code == wire::kDone) poller.span.end = wire::value_of<wire::Span>(reply.body).end;
}

// Returns whether it took a packet.
bool Queue::fetch() {
  if (fetched_ == rung_ || fetched_ - released_ == slots_) return false;
  if (!launched_.empty() && launched_.back().poll) return false;
  const Packet packet(slot(fetched_));
  if (packet.type() == kInvalid) return false;
  if (const std::string_view defect = packet.defect(); !defect.empty()) {
    reject(defect, wire::kQueueError, 0);
    return false;
  }
  if (packet.type() == kDispatch) {
    launch_dispatches();
    return true;
  }
  if (!launched_.empty()) return false;
  const Nanos begin = now();
  if (!(packet.holds_commands() ? run_commands(packet) : packet.barrier_is_open())) return false;
  launched_.push_back({fetched_++, packet.completion_signal(), {begin, std::max(now(), commands_end_)}});
  return true;
}

// The node gets a whole run of them at once, so that no gap opens when this thread is late.
void Queue::launch_dispatches() {
  std::vector<wire::Kernel> kernels;
  std::vector<Launched> run;
  for (uint64_t index = fetched_; index < std::min(rung_, released_ + slots_); ++index) {
    const Packet packet(slot(index));
    if (packet.type() != kDispatch || !packet.defect().empty()) break;
    wire::Kernel& kernel = kernels.emplace_back(packet.kernel());
    Launched& launched = run.emplace_back(Launched{index, packet.completion_signal()});
    if (states_durations_ && !packet.has_rocrs_header()) {
      kernel.effort = *reinterpret_cast<const wire::Effort*>(kernel.arguments);
      kernel.asks_for_wave32 = (load<uint16_t>(kernel.code + kCodePropertiesOffset) & kWave32Property) != 0;
      continue;
    }
    uint16_t properties = 0;
    try_to_read(kernel.code + kCodePropertiesOffset, &properties, sizeof properties);
    kernel.asks_for_wave32 = (properties & kWave32Property) != 0;
    KnownKernel known = recognise(packet);
    known.name.copy(kernel.name.data(), kernel.name.size());
    launched.transfer = std::move(known.transfer);
    launched.poll = known.poll;
    kernel.polls = known.poll.has_value();
    if (kernel.polls) break;
  }
  const wire::Message reply = call_node(wire::message(wire::kRunKernels, id_, kernels));
  if (reply.code != wire::kDone) return stop(reply.code, kernels.empty() ? 0 : kernels.front().code);
  const auto spans = wire::array_of<wire::Span>(reply.body);
  for (size_t at = 0; at < spans.size(); ++at) {
    run[at].span = spans[at];
    launched_.push_back(std::move(run[at]));
    ++fetched_;
  }
  has_dispatched_ = true;
}

bool Queue::run_commands(const Packet& packet) {
  wire::Commands commands = packet.commands(id_);
  commands.begin = std::exchange(next_in_line_, std::nullopt) == fetched_ ? commands_end_ : now();
  std::vector<uint32_t> dwords(commands.dwords);
  if (!try_to_read(commands.address, dwords.data(), dwords.size() * sizeof(uint32_t))) dwords.clear();
  const wire::Message reply = call_node(wire::message(wire::kRunCommands, commands, dwords));
  if (reply.code != wire::kDone) {
    if (reply.code != wire::kPending) stop(reply.code, commands.address);
    return false;
  }
  std::string_view answer = reply.body;
  commands_end_ = wire::take<Nanos>(answer);
  if (fetched_ + 1 < rung_) next_in_line_ = fetched_ + 1;
  for (const wire::Store& result : wire::array_of<wire::Store>(answer)) store(result.address, result.value);
  return true;
}

void Queue::reject(std::string_view defect, wire::Outcome outcome, uint64_t address) {
  wire::Message rejection = wire::message(wire::kRejectPacket, id_);
  rejection.body += defect;
  call_node(rejection);
  stop(outcome, address);
}

void Queue::release(uint64_t index) {
  if (index < released_) return;
  store<uint16_t>(slot(index), kInvalid);
  released_ = index + 1;
  store(read_index_address_, released_);
}

void Queue::stop(int32_t outcome, uint64_t address) {
  stopped_ = true;
  Events& events = PerProcess<Events>::get();
  if (outcome == wire::kMemoryFault) events.report_memory_fault(gpu_id_, address);
  if (outcome != wire::kQueueError) return;
  const auto error_address = load<uint64_t>(save_area_ + kErrorAddressOffset);
  if (error_address == 0) return;  // as with ROCr 5.2
  store(error_address, uint64_t{1} << (kUnsupportedVendorPacket - 1));
  events.set(load<uint32_t>(save_area_ + kErrorEventOffset));
}

}  // namespace emu::preload
