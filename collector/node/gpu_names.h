#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "collector/model/device.h"

namespace wavemeter::node {

// The PCI address of the physical GPU that a person means by 0000:03:00.0, 03:00.0, card1, renderD128 or its place in
// address order, from 0. An error lists the GPUs there are.
Result<std::string> find_gpu(std::span<const Device> devices, std::string_view name);

}  // namespace wavemeter::node
