#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/time.h"
#include "exporter/metrics/exposition/writer.h"

namespace wavemeter::catalogue {

// What the exporter says of itself, in a prometheus-cpp registry. Thread-safe.
class OwnMetrics {
 public:
  OwnMetrics();
  ~OwnMetrics();

  static std::span<const exposition::Family* const> families();

  // `path` must be one of a fixed few, never what a client sent.
  void count_request(std::string_view path, int status);
  void count_scrape(Duration cpu_time);
  void set_connections(int open);
  void set_web_config(bool loaded, std::optional<double> certificate_expiry);

  // Call it last: it reports how many samples `out` holds.
  void write(exposition::Writer& out);

 private:
  struct Instruments;
  std::unique_ptr<Instruments> instruments_;
};

}  // namespace wavemeter::catalogue
