#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace emu {

// Something that a GPU might not survive.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One that a GPU answers with a page fault.
struct MemoryViolation : Violation {
  using Violation::Violation;
};

template <typename Kind = Violation, typename... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace emu
