#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/settings.h"

namespace wavemeter {
struct Snapshot;
}

namespace wavemeter::http {

struct Page {
  std::string content_type;
  std::string body;
};

// Hands an answer to its argument, line by line.
using Lines = std::function<Result<>(const std::function<void(std::string_view)>&)>;

// These are called from several threads at once.
struct Routes {
  // Null before the first snapshot.
  std::function<std::shared_ptr<const Snapshot>()> snapshot;
  // By path, such as "/" and "/status.json". The query is not decoded and has no question mark.
  std::map<std::string, std::function<Page(const Snapshot&, std::string_view query)>> pages;
  // Takes the decoded query of /jobs. An error is the client's where its code is EINVAL.
  std::function<Result<Lines>(const std::map<std::string, std::string>&)> jobs;
};

// Serves /metrics, /metrics/kepler, /metrics/dme, /jobs, /healthz, /readyz and the pages, until it is destroyed.
class Server {
 public:
  // Logs "listening on http://HOST:PORT" for each address, with the real port where 0 was asked for.
  static Result<std::unique_ptr<Server>> start(const config::Web& web, Routes routes);

  virtual ~Server() = default;

  // Reads the web config file and its certificates again. On failure, those in force stay. Other addresses, or turning
  // TLS on or off, need a restart and fail.
  virtual Result<> reload(const config::Web& web) = 0;

  // Such as http://127.0.0.1:9420, one for each address.
  virtual std::vector<std::string> urls() const = 0;
};

// What start() would refuse in the addresses, the web config file or its certificates. Opens no socket.
Result<> check(const config::Web& web);

}  // namespace wavemeter::http
