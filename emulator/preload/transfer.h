#pragma once

#include <cstdint>
#include <string>

namespace emu::preload {

// What a runtime's copy or fill kernel does to memory. The addresses are the GPU's.
struct Transfer {
  uint64_t destination = 0;
  uint64_t size = 0;
  uint64_t source = 0;
  std::string pattern;  // a fill repeats this, and has no source
};

// False if there is no memory at one of its ends.
bool carry_out(const Transfer& transfer);

}  // namespace emu::preload
