#pragma once

#include <cstdint>
#include <string_view>

#include "pm4/targets.h"

// What is known of an event beyond its id, by its canonical name.
namespace wavemeter::pm4 {

// An upper bound from the chip's structure; AMD publishes none.
uint32_t max_step_per_clock(const Block& block, std::string_view event);

// The bound for an id that no table lists.
uint32_t max_step_of_unknown_event(const Block& block);

// Whether every real workload raises the event, so that a lasting zero under load means that it does not count.
bool must_move_under_load(std::string_view event);

}  // namespace wavemeter::pm4
