#include "base/result.h"

#include <system_error>

namespace wavemeter {

Failure fail_errno(std::string_view subject, int code) {
  return Failure(Error{fmt::format("{}: {}", subject, std::generic_category().message(code)), code});
}

}  // namespace wavemeter
