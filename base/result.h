#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace wavemeter {

struct Error {
  std::string message;  // names the cause, for a person
  int code = 0;         // errno, where a system call failed
};

template <typename T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Args>
Failure fail(fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// "subject: what errno `code` means".
Failure fail_errno(std::string_view subject, int code);

}  // namespace wavemeter
