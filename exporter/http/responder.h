#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "exporter/http/security.h"
#include "exporter/http/server.h"
#include "exporter/metrics/catalogue/own_metrics.h"
#include "exporter/metrics/exposition/pieces.h"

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

using Stream = std::function<void(const exposition::Sink&)>;

struct Response {
  std::shared_ptr<void> slot;  // its place among those being sent; first, so that it is given back last
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  Stream stream;  // where set, it makes the body while that is sent
};

// Decides what each request gets. No I/O; thread-safe.
class Responder {
 public:
  // Each holds a snapshot for as long as its Response lives, which a client that stopped reading prolongs.
  static constexpr int kMostScrapes = 40;
  // Their memory follows their series. Two always get in, so that any node can be scraped by a pair of servers.
  static constexpr size_t kMostSeries = 2'000'000;
  static constexpr int kAlwaysAdmitted = 2;

  Responder(Routes routes, catalogue::OwnMetrics& own) : routes_(std::move(routes)), own_(own) {}

  Response respond(const Request& request, const Security& security);

 private:
  Response route(const Request& request, const Security& security);
  Response serve_snapshot(const Request& request);
  Response scrape(const std::shared_ptr<const Snapshot>& snapshot, const Request& request);
  Response list_jobs(const Request& request);
  // Null where there is none. It is given back with its last copy.
  std::shared_ptr<void> take_slot(const Snapshot& snapshot);
  bool knows(std::string_view path) const;

  const Routes routes_;
  catalogue::OwnMetrics& own_;
  std::mutex turn_;
  std::atomic<int> scrapes_ = 0;
  std::atomic<size_t> series_ = 0;
  std::atomic<int> listings_ = 0;
  std::atomic<bool> had_burst_ = false;
};

}  // namespace wavemeter::http
