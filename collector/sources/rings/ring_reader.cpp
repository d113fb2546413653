#include "collector/sources/rings/ring_reader.h"

#include <algorithm>
#include <bit>

#include "base/clocks.h"

namespace wavemeter::activity {
namespace {

// Some firmware moves the read index only once in so many packets, and kernels without a barrier run side by side.
constexpr size_t kMostLag = 8;
constexpr double kPaceKept = 0.9;
constexpr double kPacesOfLag = 2;
constexpr Duration kLongestUnseenKernel = std::chrono::seconds(30);

}  // namespace

RingReader::RingReader(uint64_t address, uint64_t bytes, bool is_new)
    : address_(address), slots_(bytes / sizeof(Packet)), first_(is_new ? std::optional<uint64_t>(0) : std::nullopt) {
  if (address == 0 || !std::has_single_bit(bytes) || slots_ > kMostSlots) slots_ = 0;
}

void RingReader::restart_at(uint64_t index) {
  first_ = index;
  waiting_.clear();
  waiting_waves_ = 0;
  last_ = {};
  last_may_poll_ = false;
}

RingReader::Reading RingReader::read(RingOwner& owner, RingCommons& commons, uint64_t write_index, uint64_t read_index,
                                     bool has_wave32, TimePoint now) {
  commons.passed.clear();
  const bool pending = write_index > read_index;
  if (!first_) first_ = read_index;
  if (slots_ == 0 || read_index > write_index || read_index < *first_) {
    const bool still = !pending && read_index == *first_;
    const uint64_t unread = read_index - std::min(read_index, *first_);
    restart_at(read_index);
    return {.verdict = still ? PacketVerdict::kOk : PacketVerdict::kUnreadable,
            .state = pending ? QueueState::kWorking : QueueState::kDrained,
            .unread = unread};
  }

  // Writers take their indices first, and then wait for room.
  const uint64_t end = read_index + std::min(write_index - read_index, slots_);
  const uint64_t next = *first_ + waiting_.size();
  const bool looks = end > *first_ || last_may_poll_;
  const bool affordable = looks && owner.budget.allows(now) && commons.budget.allows(now);
  const Duration began = affordable ? thread_cpu_time() : Duration{};
  Reading reading;
  const auto skip = [&](PacketVerdict why) {
    reading.verdict = why;
    pass(std::min<uint64_t>(read_index, *first_ + waiting_.size()), commons.passed, now);
    reading.unread += read_index - *first_;
    restart_at(read_index);
  };
  if (end > next && end - next > slots_) skip(PacketVerdict::kOverrun);
  if (end > *first_ + waiting_.size()) {
    const PacketVerdict fetched =
        affordable ? fetch(owner, commons, end, read_index, has_wave32) : PacketVerdict::kTooCostly;
    if (fetched != PacketVerdict::kOk) skip(fetched);
  }
  pass(read_index, commons.passed, now);
  reading.state = judge(owner, read_index, pending, affordable);
  reading.frontier = frontier(reading.state != QueueState::kAtBarrier);
  if (affordable) {
    const Duration spent = thread_cpu_time() - began;
    owner.budget.spend(spent);
    commons.budget.spend(spent);
  }
  return reading;
}

PacketVerdict RingReader::fetch(RingOwner& owner, RingCommons& commons, uint64_t end, uint64_t read_index,
                                bool has_wave32) {
  // A slot at or past the read index that is invalid has either just been retired, or is not yet written.
  uint64_t written_until = std::max<uint64_t>(read_index, *first_ + waiting_.size());
  for (uint64_t index = *first_ + waiting_.size(); index < end;) {
    const auto chunk =
        std::span(commons.chunk)
            .first(std::min({end - index, slots_ - (index & (slots_ - 1)), uint64_t{commons.chunk.size()}}));
    if (!owner.memory.read(slot_address(index), std::as_writable_bytes(chunk))) return PacketVerdict::kUnreadable;
    for (const Packet& packet : chunk) {
      ++index;
      if (packet.type != Packet::kInvalid) written_until = std::max(written_until, index);
      const bool dispatches = packet.is_dispatch();
      const auto wave32 = dispatches && has_wave32 ? owner.kernels.is_wave32(owner.memory, packet.kernel) : false;
      waiting_waves_ += waiting_.emplace_back(packet.kernel, dispatches ? packet.waves(wave32 != false) : 0).waves;
    }
  }
  for (; *first_ + waiting_.size() > written_until; waiting_.pop_back()) waiting_waves_ -= waiting_.back().waves;
  return PacketVerdict::kOk;
}

void RingReader::pass(uint64_t read_index, KernelTally& passed, TimePoint now) {
  double waves = 0;
  for (; *first_ < read_index; ++*first_, waiting_.pop_front()) {
    const Dispatch& dispatch = waiting_.front();
    last_may_poll_ = dispatch.waves == 1;
    if (dispatch.waves == 0) continue;
    last_ = {dispatch.kernel, dispatch.waves};
    last_index_ = *first_;
    last_passed_ = now;
    passed.add(last_);
    waves += dispatch.waves;
  }
  waiting_waves_ = waiting_.empty() ? 0 : waiting_waves_ - waves;
  pace_ = std::max(waves, pace_ * kPaceKept);
  if (now - last_passed_ > kLongestUnseenKernel) last_ = {};
}

// Nothing behind the oldest live packet runs, so that one decides.
QueueState RingReader::judge(RingOwner& owner, uint64_t read_index, bool pending, bool may_look_up) {
  const auto poller_at = [&](uint64_t index) -> std::optional<Packet> {
    const auto packet = may_look_up ? owner.memory.get<Packet>(slot_address(index)) : std::nullopt;
    const bool is_poller = packet && packet->is_dispatch() && packet->has_one_item() &&
                           owner.kernels.is_poller(owner.memory, packet->kernel);
    return is_poller ? packet : std::nullopt;
  };
  // Where the index moves at launch, it has passed a kernel that still polls.
  if (last_may_poll_) {
    const auto poller = poller_at(last_index_);
    last_may_poll_ = poller && would_poll(owner.memory, poller->arguments);
    if (last_may_poll_) return QueueState::kPolling;
  }
  if (!pending) return QueueState::kDrained;
  const double waves = waiting_.empty() ? 0 : waiting_.front().waves;
  if (waves > 0) return waves == 1 && poller_at(read_index) ? QueueState::kPolling : QueueState::kWorking;
  const auto packet = owner.memory.get<Packet>(slot_address(read_index));
  return packet && packet->is_held(owner.memory) ? QueueState::kAtBarrier : QueueState::kWorking;
}

Frontier RingReader::frontier(bool next_may_run) const {
  Frontier frontier{.last = last_};
  if (!next_may_run) return frontier;
  for (size_t at = 0; at < std::min(waiting_.size(), kMostLag); ++at) {
    if (frontier.next.waves == 0) frontier.next = {waiting_[at].kernel, waiting_[at].waves};
    frontier.reach += waiting_[at].waves;
  }
  frontier.reach = std::max(frontier.reach, std::min(waiting_waves_, kPacesOfLag * pace_));
  return frontier;
}

uint64_t RingReader::backlog() const {
  return std::ranges::count_if(waiting_, [](const Dispatch& dispatch) { return dispatch.waves > 0; });
}

Frontier RingReader::last_frontier() const {
  Frontier last = frontier(/*next_may_run=*/true);
  last.next.waves = last.reach;
  return last;
}

}  // namespace wavemeter::activity
