#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What a PCI device id tells, for where the driver does not say.
namespace wavemeter::devices {

// Such as gfx1201; empty where unknown.
std::string_view target_of_chip(uint32_t device_id);

// libdrm's name for the board, else the chip's, else one made from the id.
std::string model_of_chip(uint32_t device_id, std::optional<uint32_t> revision);

bool is_apu_id(uint32_t device_id);
bool is_virtual_function_id(uint32_t device_id);

}  // namespace wavemeter::devices
