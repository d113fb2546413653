#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "exporter/exposition/family.h"
#include "exporter/exposition/gzip.h"

namespace wavemeter {
struct Snapshot;
}

namespace wavemeter::http {

// A response's bytes. Senders copy it piece by piece, so that it can be taken from a client that stopped reading.
class Body {
 public:
  explicit Body(std::string bytes) : size_(bytes.size()), bytes_(std::move(bytes)) {}

  size_t size() const { return size_; }
  // Returns how many bytes it copied: none at the end, or once it was withdrawn.
  size_t copy(size_t offset, std::span<char> out) const;
  std::string withdraw();

 private:
  const size_t size_;
  mutable std::mutex mutex_;
  std::string bytes_;
};

struct Variant {
  exposition::Format format = exposition::Format::kText;
  bool gzip = false;
  bool operator==(const Variant&) const = default;
};

// Renders one path's scrapes one at a time, shares them among clients, and reuses their memory. Thread-safe.
class Renderings {
 public:
  // Past this many that are still being sent, the oldest is withdrawn.
  static constexpr size_t kMostInFlight = 16;

  using Render = std::function<void(const Snapshot&, exposition::Format, std::string& out)>;
  using Report = std::function<void(Duration cpu_time)>;

  Renderings(Render render, Report report) : render_(std::move(render)), report_(std::move(report)) {}

  std::shared_ptr<const Body> get(const std::shared_ptr<const Snapshot>& snapshot, Variant variant);

 private:
  struct Entry {
    std::weak_ptr<const Snapshot> snapshot;
    Variant variant;
    std::shared_ptr<Body> body;
  };

  void reclaim();

  Render render_;
  Report report_;
  std::mutex mutex_;
  std::vector<Entry> entries_;  // oldest first
  std::string spare_;
  std::optional<exposition::Gzip> gzip_;
};

}  // namespace wavemeter::http
