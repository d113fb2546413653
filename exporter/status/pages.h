#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "exporter/http/server.h"

namespace wavemeter::status {

using Pages = std::map<std::string, std::function<http::Page(const Snapshot&, std::string_view query)>>;

// For HTTP: the status page at "/", its script and style, and "/status.json".
Pages pages();
// For the control socket: the same, but "/status.json" always has the processes.
Pages local_pages();

}  // namespace wavemeter::status
