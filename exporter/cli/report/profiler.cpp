#include "exporter/cli/report/profiler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "exporter/cli/report/event_split.h"

namespace wavemeter::recording {
namespace {

// Two thirds of this are fitted at a time, so that the last fit has at least one third.
constexpr double kMostSeconds = 30;
constexpr size_t kMostCells = 400'000;
constexpr size_t kMostEnergies = 65536;
// Of squared errors: one must fit this much better, and the other be off by more than this part of the waves.
constexpr double kDecisive = 3;
constexpr double kLeastMisfit = 0.01 * 0.01;

size_t cells_of(const Window& window) {
  return 4 + window.events.size() + window.kernels.size() + window.neighbours.size();
}

std::vector<std::string> events_of(const Window& window) {
  std::vector<std::string> names;
  names.reserve(window.events.size());
  for (const auto& [name, count] : window.events) names.push_back(name);
  return names;
}

}  // namespace

KernelUse& KernelUse::operator+=(const KernelUse& other) {
  launches += other.launches;
  waves += other.waves;
  seconds += other.seconds;
  if (other.joules) joules = joules.value_or(Estimate{}) += *other.joules;
  for (const auto& [column, count] : other.events) events[column] += count;
  return *this;
}

void Profiler::add(Window&& window) {
  const double length = window.end - window.begin;
  seconds += length;
  hidden_seconds += window.hidden ? length : 0;
  for (const auto& [event, count] : window.events)
    counted_seconds[catalogue_.column_of(event)] += length * window.counted;
  unread += window.unread;
  end = window.end;
  weigh_read_indices(window);
  cells_ += cells_of(window);
  windows_.push_back(std::move(window));
  if (end - windows_.front().begin > kMostSeconds || cells_ > kMostCells) settle((2 * windows_.size() + 1) / 3);
}

void Profiler::add(Energy&& energy) {
  energy_until = energy.until;
  cells_ += energy.model.size();
  energies_.push_back(std::move(energy));
  if (energies_.size() > kMostEnergies || cells_ > kMostCells) finish();
}

void Profiler::finish() {
  settle(windows_.size());
  divide_energy(std::numeric_limits<double>::infinity());
}

void Profiler::weigh_read_indices(const Window& window) {
  const auto counted = window.events.find("sq_waves");
  if (window.rough || window.hidden || counted == window.events.end()) return;
  wave_squares_ += counted->second * counted->second;
  for (const ReadIndex index : kReadIndices) {
    double error = counted->second;
    for (const auto* rows : {&window.kernels, &window.neighbours}) {
      for (const Row& row : *rows) error -= row.ran[index] * window.counted;
    }
    misfits_[index] += error * error;
  }
}

std::optional<ReadIndex> Profiler::read_index() const {
  const auto [least, most] = std::ranges::minmax(misfits_);
  if (most <= kDecisive * least || most <= kLeastMisfit * wave_squares_) return std::nullopt;
  return misfits_[kAtCompletion] == least ? kAtCompletion : kAtLaunch;
}

void Profiler::settle(size_t count) {
  std::vector<const Window*> windows;
  std::map<std::vector<std::string>, std::vector<const Window*>> passes;
  for (size_t at = 0; at < count; ++at) passes[events_of(windows_[at])].push_back(windows.emplace_back(&windows_[at]));
  add_time(windows);

  std::map<std::vector<std::string>, EventSplit> splits;
  for (const auto& [events, pass] : passes) {
    const auto totals = splits.try_emplace(events, pass, read_index().value_or(kAtCompletion)).first->second.totals();
    const auto others = read_index() ? totals : EventSplit(pass, kAtLaunch).totals();
    for (const auto& [kernel, counts] : totals) {
      for (size_t event = 0; event < events.size(); ++event) {
        const auto [value, doubt] = counts[event];
        kernels_[kernel].events[catalogue_.column_of(events[event])] +=
            {value, std::hypot(doubt, others.at(kernel)[event].value - value)};
      }
    }
  }
  for (const Window* window : windows) {
    divide_energy(window->begin);
    note_for_energy(*window, splits.at(events_of(*window)).divide(*window));
    cells_ -= cells_of(*window);
  }
  windows_.erase(windows_.begin(), windows_.begin() + static_cast<ptrdiff_t>(count));
}

void Profiler::add_time(std::span<const Window* const> windows) {
  const ReadIndex index = read_index().value_or(kAtCompletion);
  std::map<uint64_t, double> disagreements;
  for (const Window* window : windows) {
    for (const Row& row : window->kernels) {
      KernelUse& use = kernels_[row.kernel];
      use.launches += row.launches;
      use.waves += row.waves;
      use.seconds.value += row.seconds[index];
      // The doubt is twice the standard error, and at least a period.
      const auto [variance, is_new] = time_variances_.try_emplace(row.kernel, 0);
      const double before = variance->second;
      variance->second +=
          sampling_variance(row, index, window->period) + (is_new ? window->period * window->period / 4 : 0);
      use.seconds.doubt += 2 * (std::sqrt(variance->second) - std::sqrt(before));
      if (!read_index()) disagreements[row.kernel] += row.seconds[kAtLaunch] - row.seconds[kAtCompletion];
    }
  }
  for (const auto& [kernel, difference] : disagreements) kernels_[kernel].seconds.doubt += std::abs(difference);
}

void Profiler::note_for_energy(const Window& window, std::span<const double> counts) {
  const ReadIndex index = read_index().value_or(kAtCompletion);
  auto count = counts.begin();
  std::map<uint64_t, double> by_process;
  double all = window.hidden.value_or(0);
  for (const Row& row : window.neighbours) all += row.seconds[index];
  for (const Row& row : window.kernels) {
    const uint64_t process = catalogue_.owner_of(row.kernel).id;
    by_process[process] += row.seconds[index];
    all += row.seconds[index];
    EnergySplit& split = energy_splits_[process];
    split.add(row.kernel, "busy", row.seconds[index]);
    if (!window.events.contains("sq_waves")) split.add(row.kernel, "sq_waves", row.ran[index]);
    for (const auto& [event, whole] : window.events) split.add(row.kernel, event, *count++);
  }
  for (const auto& [process, own] : by_process) energy_splits_[process].add_company(own, all);
}

void Profiler::divide_energy(double until) {
  for (; !energies_.empty() && energies_.front().until <= until; energies_.pop_front()) {
    const Energy& energy = energies_.front();
    cells_ -= energy.model.size();
    for (const auto& [kernel, joules] : energy_splits_[energy.process].divide(energy)) {
      kernels_[kernel] += {.joules = joules};
    }
  }
}

}  // namespace wavemeter::recording
