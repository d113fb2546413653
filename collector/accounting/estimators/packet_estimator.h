#pragma once

#include <list>
#include <span>
#include <vector>

#include "collector/accounting/estimators/columns.h"
#include "collector/accounting/estimators/cost_fit.h"
#include "collector/accounting/estimators/wave_ledger.h"
#include "collector/accounting/estimators/weights.h"

namespace wavemeter::accounting {

// Divides one device's windows by what each process launched: waves as its packets state them, and other events by a
// cost for each of its kernels. For each window, call open(); if it divides(), then learn(), and weigh() at will.
class PacketEstimator {
 public:
  static constexpr size_t kNoParty = ~size_t{0};

  void open(const CounterWindow& window, const WindowActivity& activity, const EventColumns& columns);
  PacketVerdict verdict() const { return verdict_; }
  bool divides() const { return divides_; }
  const WaveLedger::Share& share_of(size_t use) const { return ledger_.shares()[use]; }

  void learn(const CounterWindow& window, const WindowActivity& activity, const EventColumns& columns, Duration active);
  void weigh(std::span<const size_t> party_of_use, size_t parties, Weights& out);

  const PacketTotals& totals() const { return totals_; }

 private:
  // Events that rotate are counted in different windows, so each set of them has a fit.
  struct Pass {
    std::vector<size_t> slots;
    std::vector<char> are_cycles;
    CostFit fit;
    uint64_t last_window = 0;
  };
  struct Group {
    KernelVector by_term{};
    double waves = 0;
    double doubt = 0;
  };

  Pass& pass_for(const EventColumns& columns);
  bool has_silent_work(const CounterWindow& window, const WindowActivity& activity) const;
  void weigh_by_costs(Weights& out);

  WaveLedger ledger_;
  std::list<Pass> passes_;  // the latest first
  PacketTotals totals_;
  uint64_t window_ = 0;

  // Of the window at hand.
  PacketVerdict verdict_ = PacketVerdict::kOk;
  bool divides_ = false;
  bool waves_explain_work_ = false;
  bool is_fitted_ = false;
  TimePoint end_;
  size_t wave_column_ = 0;
  std::vector<double> counts_;  // by column
  KernelVector all_{};
  std::vector<size_t> term_of_launch_;
  std::vector<Group> groups_;
};

}  // namespace wavemeter::accounting
