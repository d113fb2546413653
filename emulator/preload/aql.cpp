#include "emulator/preload/aql.h"

#include <hsa/amd_hsa_signal.h>

#include <algorithm>
#include <cstddef>

#include "emulator/preload/events.h"
#include "emulator/preload/gpu_memory.h"
#include "emulator/preload/per_process.h"

namespace emu::preload {
namespace {

constexpr uint32_t kPm4Format = 1;
constexpr uint32_t kValueBarrierFormat = 2;
constexpr uint32_t kIndirectBuffer = 0xC0023F00;
constexpr uint32_t kBufferSizeMask = 0xFFFFF;
constexpr uint32_t kBufferValid = 1U << 23;
constexpr uint32_t kBufferCachePolicy = 3U << 28;
constexpr uint32_t kDwordsLeftInPacket = 10;
constexpr uint64_t kLargestGroup = 1024;

enum Condition : uint32_t { kEqual, kUnequal, kLess, kAtLeast };

int64_t value_of(uint64_t signal) { return load<int64_t>(signal + offsetof(amd_signal_t, value)); }

bool is_signal_or_none(uint64_t handle) {
  amd_signal_kind64_t kind = AMD_SIGNAL_KIND_INVALID;
  return handle == 0 || (handle % AMD_SIGNAL_ALIGN_BYTES == 0 && try_to_read(handle, &kind, sizeof kind) &&
                         kind == AMD_SIGNAL_KIND_USER);
}

}  // namespace

// The header comes first, so that the rest is no older than it.
Packet::Packet(uint64_t address) {
  for (size_t at = 0; at < dwords_.size(); ++at) dwords_[at] = load<uint32_t>(address + 4 * at);
}

std::string_view Packet::defect() const {
  if (!is_signal_or_none(completion_signal())) return "its completion signal is no signal";
  switch (type()) {
    case kVendor:
      return vendor_format() == kValueBarrierFormat ? value_barrier_defect() : commands_defect();
    case kDispatch:
      return dispatch_defect();
    case kBarrierAnd:
    case kBarrierOr:
      return std::ranges::all_of(dependencies(), is_signal_or_none) ? "" : "a barrier depends on what is no signal";
    default:
      return "its type is unknown";
  }
}

bool Packet::holds_commands() const { return type() == kVendor && vendor_format() == kPm4Format; }

std::string_view Packet::value_barrier_defect() const {
  if (!is_signal_or_none(quad(2))) return "a barrier depends on what is no signal";
  return dwords_[8] <= kAtLeast ? "" : "a barrier's condition is unknown";
}

std::string_view Packet::commands_defect() const {
  if (!holds_commands()) return "a vendor packet's format is not 1 or 2";
  if (dwords_[1] != kIndirectBuffer) return "a vendor packet holds no INDIRECT_BUFFER";
  if (dwords_[2] % 4 != 0) return "the command buffer is not aligned";
  if ((dwords_[4] & ~(kBufferSizeMask | kBufferCachePolicy)) != kBufferValid || (dwords_[4] & kBufferSizeMask) == 0) {
    return "the command buffer is empty or not marked valid";
  }
  const bool padded = std::all_of(&dwords_[6], &dwords_[14], [](uint32_t dword) { return dword == 0; });
  return dwords_[5] == kDwordsLeftInPacket && padded ? "" : "a vendor packet's padding is wrong";
}

std::string_view Packet::dispatch_defect() const {
  const uint32_t dimensions = dwords_[0] >> 16;
  if (dimensions < 1 || dimensions > 3) return "a dispatch does not have 1 to 3 dimensions";
  uint64_t items = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (group()[axis] == 0 || grid()[axis] == 0) return "a dispatch has a size of 0";
    items *= group()[axis];
  }
  return items <= kLargestGroup ? "" : "a work-group has more than 1024 items";
}

wire::Commands Packet::commands(uint32_t queue_id) const {
  return {.queue_id = queue_id, .dwords = dwords_[4] & kBufferSizeMask, .address = quad(2)};
}

wire::Kernel Packet::kernel() const {
  return {.code = quad(8), .arguments = quad(10), .grid = grid(), .group = group()};
}

bool Packet::value_is_reached() const {
  const uint64_t signal = quad(2);
  if (signal == 0) return true;
  const int64_t masked = value_of(signal) & static_cast<int64_t>(quad(6));
  const auto wanted = static_cast<int64_t>(quad(4));
  switch (dwords_[8]) {
    case kEqual:
      return masked == wanted;
    case kUnequal:
      return masked != wanted;
    case kLess:
      return masked < wanted;
    default:
      return masked >= wanted;
  }
}

bool Packet::barrier_is_open() const {
  if (type() == kVendor) return value_is_reached();
  const auto reached = [](uint64_t signal) { return signal != 0 && value_of(signal) == 0; };
  if (type() == kBarrierOr) return std::ranges::any_of(dependencies(), reached);
  return std::ranges::all_of(dependencies(), [&](uint64_t signal) { return signal == 0 || reached(signal); });
}

void complete(uint64_t signal, wire::Span span) {
  if (signal == 0) return;
  store(signal + offsetof(amd_signal_t, start_ts), span.begin / wire::kGpuTick);
  store(signal + offsetof(amd_signal_t, end_ts), span.end / wire::kGpuTick);
  // Its owner may destroy the signal as soon as the value changes.
  const bool interrupts = load<uint64_t>(signal + offsetof(amd_signal_t, event_mailbox_ptr)) != 0;
  const auto event = load<uint32_t>(signal + offsetof(amd_signal_t, event_id));
  __atomic_fetch_sub(reinterpret_cast<int64_t*>(signal + offsetof(amd_signal_t, value)), 1, __ATOMIC_ACQ_REL);
  if (interrupts) PerProcess<Events>::get().set(event);
}

}  // namespace emu::preload
