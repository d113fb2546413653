#pragma once

#include "pm4/events.h"

// What the driver must do before an event counts.
namespace wavemeter::pm4 {

// At the automatic performance level RDNA3 and later gate their perfmon clock. Such an event then reads zero, or runs
// free.
bool needs_perfmon_clock(const Target& target, const Event& event);

// Whether the event sees only the queues for which the profiler ioctl has turned counting on.
enum class QueueGating : uint8_t { kNone, kPossible, kCertain };
QueueGating queue_gating(const Target& target, const Event& event);

}  // namespace wavemeter::pm4
