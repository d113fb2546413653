#pragma once

#include <string>
#include <vector>

#include "collector/sources/devices/discovery.h"
#include "pm4/events.h"

namespace wavemeter::cli {

// What `list` shows, whatever the format.
struct Listing {
  std::vector<const pm4::Target*> targets;
  std::vector<std::string> patterns;  // in lower case; an event is shown if a name of it or its block holds one
  devices::Discovery node;

  std::vector<pm4::Event> events_of(const pm4::Target& target) const;
};

// Why the device gets no counters; empty where it does.
std::string why_no_counters(const Device& device);

std::string to_text(const Listing& listing);
std::string to_json(const Listing& listing);

}  // namespace wavemeter::cli
