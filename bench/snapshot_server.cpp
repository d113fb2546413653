// snapshot_server GPUS PODS: the product's HTTP server on a synthetic node, until a signal ends it.
// Each scrape gets a snapshot of its own.
#include <unistd.h>

#include <atomic>

#include "base/heap.h"
#include "base/log.h"
#include "base/text.h"
#include "bench/synthetic_node.h"
#include "exporter/http/server.h"

namespace {

using namespace wavemeter;

Snapshot make_snapshot(size_t gpus, size_t pods) {
  bench::SyntheticNode node(gpus, pods);
  for (int window = 0; window < 120; ++window) node.run_window();
  return node.snapshot();
}

// A copy in which every count has grown by as many hundredths.
std::shared_ptr<const Snapshot> advanced(const Snapshot& first, uint64_t steps) {
  const auto advance = [&](EventCounts& counts) {
    for (uint64_t& value : counts.values) value += value / 100 * steps;
  };
  auto next = std::make_shared<Snapshot>(first);
  for (auto& device : next->counters.devices) {
    for (auto& event : device.events) advance(event.counts);
  }
  for (auto& workload : next->accounting.workloads) {
    auto grown = std::make_shared<accounting::WorkloadTotals>(*workload);
    for (Usage& usage : grown->devices) std::ranges::for_each(usage.events, advance);
    workload = std::move(grown);
  }
  return next;
}

}  // namespace

int main(int argc, char** argv) {
  const auto gpus = argc == 3 ? parse_integer<size_t>(argv[1]) : std::nullopt;
  const auto pods = argc == 3 ? parse_integer<size_t>(argv[2]) : std::nullopt;
  if (gpus.value_or(0) == 0 || !pods) {
    log::error("usage: snapshot_server GPUS PODS");
    return 2;
  }
  share_one_heap();  // as the daemon does
  const Snapshot first = make_snapshot(*gpus, *pods);
  return_free_heap();  // the accounting that made it is no part of serving
  std::atomic<uint64_t> scrapes = 0;
  const auto server = http::Server::start({.listen_addresses = {"127.0.0.1:0"}},
                                          {.snapshot = [&] { return advanced(first, ++scrapes); }});
  if (!server) {
    log::error("{}", server.error().message);
    return 1;
  }
  ::pause();
}
