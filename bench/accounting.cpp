// The time, memory and allocations of one window's accounting on one GPU: counts, then energy.
#include <benchmark/benchmark.h>

#include "bench/synthetic_node.h"
#include "test/support/heap_meter.h"

namespace {

using wavemeter::testing::heap_use;

void window(benchmark::State& state) {
  constexpr int kWindowsToSteadyState = 600;
  const int64_t bytes_before = heap_use.bytes;
  wavemeter::bench::SyntheticNode node(1, static_cast<size_t>(state.range(0)), static_cast<size_t>(state.range(1)));
  for (int window = 0; window < kWindowsToSteadyState; ++window) node.run_window();

  const uint64_t allocations_before = heap_use.allocations;
  for ([[maybe_unused]] const auto iteration : state) node.run_window();
  const uint64_t allocations = heap_use.allocations - allocations_before;
  state.counters["allocations"] = static_cast<double>(allocations);
  state.counters["heap_bytes"] = static_cast<double>(heap_use.bytes - bytes_before);
}

// 3,000 windows are five minutes, so the power model's fits are among them.
BENCHMARK(window)->ArgNames({"pods", "spans"})->Args({8, 1})->Args({80, 1})->Args({8, 10})->Iterations(3000);

}  // namespace
