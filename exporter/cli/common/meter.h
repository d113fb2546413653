#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/result.h"
#include "collector/model/observers.h"
#include "config/settings.h"
#include "exporter/cli/common/family.h"
#include "exporter/cli/common/signals.h"
#include "exporter/control/client.h"
#include "exporter/status/view.h"

namespace wavemeter::node {
class Collector;
}

namespace wavemeter::cli {

inline constexpr pm4::DimensionSet kEveryDimension = [] {
  pm4::DimensionSet all;
  for (const pm4::Dimension dimension : pm4::kDimensions) all.insert(dimension);
  return all;
}();

class Loans;

// What stat and record look at. They also count those of the daemon's events that cost them nothing.
struct Watch {
  std::shared_ptr<const Family> family;  // null for whole GPUs
  std::shared_ptr<WindowObserver> window_observer;
  std::shared_ptr<QueueObserver> queue_observer;
};

// Where a command gets its views of the node: from the running daemon, or from a collector of its own.
class Meter {
 public:
  // `gpu` is a PCI address, or empty for every GPU. Views leave the others out.
  explicit Meter(std::string gpu);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  // False where no daemon runs. Fails where one may run but does not give us that access.
  Result<bool> find_daemon(const config::Paths& paths, control::Access access = control::Access::kControl);
  // Starts a collector, which views come from after that, and waits until every source has had its try. Counters are
  // borrowed from the daemon, if one was found. Fails with EBUSY while another command has them.
  Result<> start_collector(config::Settings settings, Signals& signals, const std::optional<Watch>& watch = {});
  // The same, but where `found` by find_daemon() is an error or the counters are taken, it goes without them and
  // returns why.
  Result<std::optional<Error>> start_with_what_is_free(const Result<bool>& found, config::Settings settings,
                                                       Signals& signals);
  // After start_collector().
  void reconfigure(config::Settings settings);
  // Stops counting, but keeps the counters for the caller to use.
  Result<> take_counters();
  // When the GPU at that address was first borrowed. The clock's start where nothing has to be.
  std::optional<TimePoint> first_counted(const std::string& gpu) const;
  // Null before start_collector().
  node::Collector* collector() const { return collector_.get(); }

  // `query` is that of status::view_of().
  Result<status::NodeView> view(std::string_view query);
  // The same, after ending every window, so that it holds all that has happened until now.
  Result<status::NodeView> fresh_view(std::string_view query);
  // The same, and energy is split up to now.
  Result<status::NodeView> fresh_view_with_energy(std::string_view query);

 private:
  Result<> claim_counters(const config::Paths& paths, std::shared_ptr<const Family> family);
  void stop_collector();

  std::string gpu_;
  std::optional<control::Client> daemon_;
  std::vector<UniqueFd> locks_;  // where there is no daemon
  std::shared_ptr<Loans> loans_;
  std::unique_ptr<node::Collector> collector_;
};

// The PCI address that `name` means; empty for an empty name.
Result<std::string> resolve_gpu(const config::Paths& paths, std::string_view name);

// The status that says why a GPU is not counting. Null where none does.
const SourceStatus* why_not_counting(const status::NodeView& view, const status::GpuView& gpu);

}  // namespace wavemeter::cli
