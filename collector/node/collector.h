#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "collector/node/role.h"
#include "collector/node/snapshot.h"
#include "config/settings.h"

namespace wavemeter::node {

using LoanId = uint64_t;

// Runs every source on the node, and the thread that joins their data. Thread-safe.
// A `gpu` argument is anything that find_gpu() accepts, or empty for the whole node.
class Collector {
 public:
  Collector(const config::Settings& settings, Role role);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  // Stops the counters, ends the sampler and saves the totals. Only snapshot() may follow.
  void stop();

  // The latest that was published; it never waits. That happens once a second, after each call below, and within
  // 100 ms of this one, for those who ask often.
  std::shared_ptr<const Snapshot> snapshot();

  // Ends every device's window now, and waits for a snapshot that holds it, for at most 5 s.
  std::shared_ptr<const Snapshot> flush();

  // The same, and returns once all that has been used so far is in the store, or that has taken too long.
  void save();

  void reconfigure(const config::Settings& settings);
  void record_reload(bool succeeded);
  // For a source outside the collector. Replaces the status that has the same name.
  void report(const SourceStatus& status);

  // These two return once the counters have been given up.
  Result<> pause(std::string_view gpu, std::optional<Duration> length);
  Result<LoanId> lend(std::string_view gpu);
  // Ends pauses but not loans, and tries again a GPU that was left alone after faults.
  Result<> resume(std::string_view gpu);
  void take_back(LoanId loan);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace wavemeter::node
