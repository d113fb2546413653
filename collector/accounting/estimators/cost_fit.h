#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "collector/accounting/estimators/directions.h"
#include "collector/accounting/estimators/weights.h"

namespace wavemeter::accounting {

// Learns how much a wave of each kernel raises each of a set of events, by least squares over recent windows, and how
// well those windows pin that down. Kernels cost the same until they say otherwise.
class CostFit {
 public:
  struct Row {
    KernelVector waves{};
    KernelVector noise{};            // the standard error of each; those of one process err together
    std::span<const double> counts;  // by event
    double active_seconds = 0;
    double seconds = 0;
    bool follows_last = false;        // then its error undoes that of the last row
    double smoothing_seconds = 0.25;  // over which such errors cancel
  };
  // Waves by term, and the same along the directions in which the fit's errors are independent.
  struct Mix {
    KernelVector waves{};
    KernelVector projected{};
  };

  // Of waves that are as likely to lie anywhere in a range this wide.
  static double noise_of(double leeway) { return leeway / std::sqrt(12.0); }

  // Below 1, `caution` lets costs follow the rows more closely, for rows whose errors do not persist. Doubts stay.
  explicit CostFit(size_t events, double caution = 1) : events_(events), caution_(caution) {}

  const KernelTerms& terms() const { return terms_; }
  void admit(std::span<const ProcessUse> uses, std::span<const Launch> launches, TimePoint now);
  void learn(const Row& row);
  // Does so if it is due. What follows holds for the terms as they were then.
  void refit(TimePoint now);

  double predict(size_t event, const KernelVector& waves) const;
  Mix mix_of(const KernelVector& waves) const;
  // The part of an event's count that `own` makes among `all`. Empty where those are expected to make none.
  std::optional<Weights::Entry> share_of(size_t event, const Mix& own, const Mix& all) const;
  // Whether active time explains it as well as waves do.
  bool follows_time(size_t event) const { return events_[event].follows_time; }

 private:
  struct Event {
    double smooth = 0;
    // Weighted sums of products with the waves, with the active time, and with itself.
    KernelVector with_waves{};
    double with_time = 0;
    double squares = 0;
    // The fit.
    KernelVector costs{};
    KernelVector variances{};  // by direction
    bool follows_time = false;
  };

  void merge(KernelTerms::Merger merger);
  KernelVector noise_by_direction() const;
  void fit(Event& event, const KernelVector& noise) const;

  KernelTerms terms_;
  std::vector<Event> events_;
  double caution_;
  // Rates, smoothed so that the errors at the edges of windows cancel.
  KernelVector smooth_waves_{};
  KernelVector smooth_noise_{};  // as variances
  double smooth_time_ = 0;
  // Weighted sums over rows.
  double weight_ = 0;
  KernelMatrix gram_{};
  KernelVector noise_{};
  double time_squares_ = 0;

  KernelVector scales_{};  // one over each term's usual rate
  Directions directions_;
  TimePoint changed_;
  TimePoint fitted_;
};

}  // namespace wavemeter::accounting
