#pragma once

#include <sys/un.h>

#include <string>

#include "base/result.h"
#include "base/time.h"

// A message is its length, as a native 32-bit number, and then its bytes. A request is a verb and its arguments, a line
// each. A reply is "+" and a result, or "-" and an error.
namespace wavemeter::control {

Result<sockaddr_un> address_of(const std::string& path);
void set_timeouts(int socket, Duration receive, Duration send);

Result<> send_message(int socket, std::string_view message);
Result<std::string> receive_message(int socket, size_t limit);

}  // namespace wavemeter::control
