#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/worker.h"
#include "collector/model/status.h"
#include "collector/sources/counters/candidate.h"

namespace wavemeter::node {

struct Inventory {
  std::vector<counters::Candidate> candidates;
  SourceStatus status;

  bool operator==(const Inventory&) const = default;
};

// Looks for GPUs on a thread of its own, since a driver can load, unload or repartition at any time.
class Discoverer {
 public:
  // A device that is among `known` gets its place there for an id.
  using Place = std::pair<std::string, std::optional<uint32_t>>;
  Discoverer(const std::string& sysfs, const std::vector<Place>& known);
  Discoverer(const Discoverer&) = delete;
  Discoverer& operator=(const Discoverer&) = delete;
  ~Discoverer();

  // What it found, if that has changed since the last call.
  std::optional<Inventory> take_news();
  void look_now() { worker_.wake(); }

 private:
  class Search;
  std::shared_ptr<Search> search_;
  Worker worker_;
};

}  // namespace wavemeter::node
