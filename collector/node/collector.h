#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "collector/node/snapshot.h"
#include "config/settings.h"

namespace wavemeter::node {

using LoanId = uint64_t;

// Runs every source on the node, and the thread that joins their data. Thread-safe.
// A `gpu` argument is anything that find_gpu() accepts, or empty for the whole node.
class Collector {
 public:
  // With `only_gpu`, a PCI address, the other GPUs' counters are left alone.
  // `lenders_sampler` is the pid of a daemon's sampler: while it counts other GPUs, ROCr keeps a queue on a lent one.
  explicit Collector(const config::Settings& settings, std::string only_gpu = {}, int32_t lenders_sampler = 0);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();  // stops the counters and ends the sampler

  // At most 100 ms old.
  std::shared_ptr<const Snapshot> snapshot();

  // Ends every device's window now, and waits for a snapshot that holds it, for at most 5 s.
  std::shared_ptr<const Snapshot> flush();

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
