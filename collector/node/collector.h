#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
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
  // The same, and the snapshot also holds the energy that has been read so far.
  void flush_with_energy();

  // The same, and returns once all that has been used so far is in the store, or that has taken too long.
  void save();

  void reconfigure(const config::Settings& settings);
  void record_reload(bool succeeded);
  // For a source outside the collector. Replaces the status that has the same name.
  void report(const SourceStatus& status);

  // Returns once the counters have been given up, also by whoever has borrowed them.
  Result<> pause(std::string_view gpu, std::optional<Duration> length);
  // Ends pauses but not loans, and tries again a GPU that was left alone after faults.
  Result<> resume(std::string_view gpu);
  // The PCI addresses of the GPUs that are paused; an empty one for the whole node.
  std::set<std::string> pauses();

  // Returns once the counters have been given up, with a loan for each PCI address. Lends none if one is paused.
  Result<std::map<std::string, LoanId>> lend(const std::set<std::string>& gpus);
  void accept(std::span<const LentWindow> windows);
  void take_back(LoanId loan);
  // For one that stands by. Returns once it has tried these GPUs, and given up the others.
  void count_on(const std::set<std::string>& gpus);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace wavemeter::node
