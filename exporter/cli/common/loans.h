#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"
#include "base/worker.h"
#include "collector/model/observers.h"
#include "exporter/cli/common/gpu_need.h"
#include "exporter/control/client.h"

namespace wavemeter::node {
class Collector;
}

namespace wavemeter::cli {

// Keeps other commands off a GPU's counters. Fails with EBUSY. A user who cannot write the state directory goes
// without; the collector still notices a rival.
Result<UniqueFd> lock_counters(const std::string& state_directory, const std::string& gpu);

// Borrows from the daemon the GPUs that a command needs, hands it what is counted on them, and obeys its pauses.
class Loans final : public WindowObserver {
 public:
  Loans(control::Client daemon, std::string state_directory, GpuNeed need);

  void on_window(const Device& device, const CounterWindow& window, const WindowActivity& activity,
                 const WindowShares& shares) override;

  bool is_node_paused();
  // For a collector that stands by. Borrows what is needed now, and follows the need from then on.
  Result<> begin(node::Collector& collector);
  // The loans stay as they are until end(), and a pause has to wait for that.
  void freeze() { worker_.reset(); }
  void end();
  // Empty where it has never been borrowed. Any thread may ask.
  std::optional<TimePoint> first_counted(const std::string& gpu) const;

 private:
  enum class Round : uint8_t { kFirst, kLater };

  Result<> adjust(Round round);
  std::set<std::string> report();
  void mirror(std::set<std::string> pauses);
  Result<> borrow(const std::set<std::string>& gpus, Round round);
  void count_only(const std::set<std::string>& gpus);
  void note_sightings();

  std::optional<control::Client> daemon_;  // empty once it has gone
  std::string state_directory_;
  GpuNeed need_;
  node::Collector* collector_ = nullptr;
  std::map<std::string, UniqueFd> locks_;  // of the GPUs on loan
  std::set<std::string> counted_;
  std::set<std::string> pauses_;

  mutable std::mutex mutex_;
  std::map<std::string, TimePoint> first_counted_;
  std::vector<LentWindow> windows_;
  std::set<std::pair<std::string, ProcessKey>> sightings_;
  bool reports_ = true;

  std::optional<Worker> worker_;
};

}  // namespace wavemeter::cli
