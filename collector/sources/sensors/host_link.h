#pragma once

#include <optional>
#include <string>

namespace wavemeter::sensors {

// From Vega on, a GPU sits behind a PCIe switch of its own, and its link files describe only the link inside the card.
// This is the directory of that switch's upper port, if `directory` lies below one.
std::optional<std::string> find_upper_port(const std::string& directory);

}  // namespace wavemeter::sensors
