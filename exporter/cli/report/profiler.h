#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "exporter/cli/report/catalogue.h"
#include "exporter/cli/report/energy_split.h"

namespace wavemeter::recording {

struct KernelUse {
  double launches = 0;
  double waves = 0;
  Estimate seconds;
  std::optional<Estimate> joules;
  std::map<size_t, Estimate> events;  // by the catalogue's column

  KernelUse& operator+=(const KernelUse& other);
};

// Adds up one GPU's windows by kernel. Costs change as a program goes on, so it fits them to some seconds at a time,
// and keeps no more than those.
class Profiler {
 public:
  explicit Profiler(const Catalogue& catalogue) : catalogue_(catalogue) {}

  void add(Window&& window);
  void add(Energy&& energy);
  void finish();

  const std::map<uint64_t, KernelUse>& kernels() const { return kernels_; }
  // Empty while the device's waves fit either about as well.
  std::optional<ReadIndex> read_index() const;

  // Seconds of windows.
  double seconds = 0;
  double hidden_seconds = 0;
  std::map<size_t, double> counted_seconds;  // by column

  double unread = 0;
  double end = 0;
  double energy_until = 0;

 private:
  void weigh_read_indices(const Window& window);
  void settle(size_t count);
  void add_time(std::span<const Window* const> windows);
  void note_for_energy(const Window& window, std::span<const double> counts);
  void divide_energy(double until);

  const Catalogue& catalogue_;
  std::deque<Window> windows_;
  size_t cells_ = 0;  // of those
  std::deque<Energy> energies_;
  std::map<uint64_t, EnergySplit> energy_splits_;  // by process
  ByReadIndex misfits_{};
  double wave_squares_ = 0;
  std::map<uint64_t, double> time_variances_;
  std::map<uint64_t, KernelUse> kernels_;
};

}  // namespace wavemeter::recording
