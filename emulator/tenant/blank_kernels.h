#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace emu {

struct KernelDescriptor {
  explicit KernelDescriptor(uint32_t wave_size) : code_properties(wave_size == 32 ? 1U << 10 : 0) {}

  std::array<uint8_t, 56> before{};
  uint16_t code_properties;
  std::array<uint8_t, 6> after{};
};

// A code object of version 4 that ROCr can load. No shader runs, so its kernels are a descriptor and a name each.
std::string blank_kernels(const std::vector<std::string>& names, uint32_t elf_machine, uint32_t wave_size);

}  // namespace emu
