#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "exporter/catalogue/own_metrics.h"
#include "exporter/http/renderings.h"
#include "exporter/http/security.h"
#include "exporter/http/server.h"

namespace wavemeter::http {

struct Request {
  std::string_view method;
  std::string_view path;
  std::string_view query;
  std::string accept;
  std::string accept_encoding;
  std::string authorization;
  bool too_many_headers = false;
};

struct Response {
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::shared_ptr<const Body> body;
};

// Decides what each request gets. No I/O; thread-safe.
class Responder {
 public:
  Responder(Routes routes, catalogue::OwnMetrics& own);

  Response respond(const Request& request, const Security& security);

 private:
  Response route(const Request& request, const Security& security);
  Response serve_snapshot(const Request& request);
  bool knows(std::string_view path) const;

  const Routes routes_;
  catalogue::OwnMetrics& own_;
  Renderings metrics_;
  Renderings kepler_;
};

}  // namespace wavemeter::http
