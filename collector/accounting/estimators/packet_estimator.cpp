#include "collector/accounting/estimators/packet_estimator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pm4/meanings.h"

namespace wavemeter::accounting {
namespace {

constexpr size_t kMaxPasses = 8;
constexpr double kMostOfAWindow = 0.9;
constexpr double kLikelyPart = 0.75;

PacketVerdict first_obstacle(const WindowActivity& activity) {
  const auto use =
      std::ranges::find_if(activity.uses, [](const ProcessUse& each) { return each.rings != PacketVerdict::kOk; });
  return use != activity.uses.end() ? use->rings : PacketVerdict::kOk;
}

// The standard error of a share of waves. Of short turns, nothing says when between two reads they ran.
double noise_of(const ProcessUse& use, const WaveLedger::Share& share) {
  if (share.moved) return std::max(CostFit::noise_of(share.leeway), *share.moved);
  // The leeway is the worst case. An index is out by one dispatch, not two, and steady work divides well by time.
  const Leeway& leeway = use.leeway;
  const double likely = kLikelyPart * (leeway.frontier.last.waves + leeway.frontier.next.waves + leeway.after_end);
  return CostFit::noise_of(std::min(share.leeway, likely));
}

}  // namespace

void PacketEstimator::open(const CounterWindow& window, const WindowActivity& activity, const EventColumns& columns) {
  ++window_;
  end_ = window.end;
  counts_.clear();
  wave_column_ = columns.columns().size();
  for (const Column& column : columns.columns()) {
    if (columns.layout(column.slot)->event == "sq_waves") wave_column_ = counts_.size();
    counts_.push_back(static_cast<double>(column.total_of(columns.row())));
  }
  const bool has_waves = wave_column_ < counts_.size() && window.end > window.begin;
  const double waves = has_waves ? counts_[wave_column_] : 0;
  verdict_ = has_waves ? first_obstacle(activity) : PacketVerdict::kNoWaveCount;
  if (verdict_ == PacketVerdict::kOk) {
    const double seconds = to_seconds(window.end - window.begin);
    const double counted = window.counted > Duration::zero() ? std::min(to_seconds(window.counted) / seconds, 1.0) : 1;
    verdict_ = ledger_.settle(activity, waves, seconds, counted);
  } else {
    ledger_.forget();
  }
  divides_ = verdict_ == PacketVerdict::kOk && waves > 0 && !ledger_.launches().empty();

  for (const Launch& launch : activity.launches) totals_.waves += launch.waves.waves;
  if (waves > 0 || !activity.spans.empty()) ++totals_.windows.at(static_cast<size_t>(verdict_));
}

PacketEstimator::Pass& PacketEstimator::pass_for(const EventColumns& columns) {
  const auto pass = std::ranges::find_if(passes_, [&](const Pass& each) {
    return std::ranges::equal(each.slots, columns.columns(), {}, {}, &Column::slot);
  });
  if (pass != passes_.end()) {
    passes_.splice(passes_.begin(), passes_, pass);
    return passes_.front();
  }
  if (passes_.size() == kMaxPasses) passes_.pop_back();
  Pass& added = passes_.emplace_front(Pass{.fit = CostFit(columns.columns().size())});
  for (const Column& column : columns.columns()) {
    added.slots.push_back(column.slot);
    added.are_cycles.push_back(static_cast<char>(pm4::unit_of(columns.layout(column.slot)->event).ends_with("cycles")));
  }
  return added;
}

// A kernel whose waves all began earlier still raises the other events.
bool PacketEstimator::has_silent_work(const CounterWindow& window, const WindowActivity& activity) const {
  return std::ranges::any_of(activity.spans, [&](const ActiveSpan& span) {
    return share_of(span.use).waves < 1 && span.end - span.begin > kMostOfAWindow * (window.end - window.begin);
  });
}

void PacketEstimator::learn(const CounterWindow& window, const WindowActivity& activity, const EventColumns& columns,
                            Duration active) {
  Pass& pass = pass_for(columns);
  pass.fit.admit(activity.uses, ledger_.launches(), window.end);
  CostFit::Row row{.counts = counts_,
                   .active_seconds = to_seconds(active),
                   .seconds = to_seconds(window.end - window.begin),
                   .follows_last = pass.last_window + 1 == window_};
  term_of_launch_.clear();
  for (const auto& [use, launched] : ledger_.launches()) {
    const size_t term =
        term_of_launch_.emplace_back(pass.fit.terms().term_of(activity.uses[use].process, launched.kernel));
    row.waves[term] += launched.waves;
    row.noise[term] += noise_of(activity.uses[use], share_of(use)) * launched.waves / share_of(use).waves;
  }
  all_ = row.waves;
  is_fitted_ = false;
  waves_explain_work_ = !has_silent_work(window, activity);
  if (!waves_explain_work_) return;
  pass.last_window = window_;
  pass.fit.learn(row);
}

void PacketEstimator::weigh(std::span<const size_t> party_of_use, size_t parties, Weights& out) {
  groups_.assign(parties, {});
  for (size_t use = 0; use < party_of_use.size(); ++use) {
    if (party_of_use[use] == kNoParty) continue;
    groups_[party_of_use[use]].waves += share_of(use).waves;
    groups_[party_of_use[use]].doubt += share_of(use).doubt;
  }
  for (size_t at = 0; at < term_of_launch_.size(); ++at) {
    const auto& [use, launched] = ledger_.launches()[at];
    if (party_of_use[use] != kNoParty) groups_[party_of_use[use]].by_term[term_of_launch_[at]] += launched.waves;
  }
  out.known.assign(counts_.size(), 0);
  out.entries.assign(parties * counts_.size(), {});
  out.known[wave_column_] = 1;
  const double waves = counts_[wave_column_];
  for (size_t party = 0; party < parties; ++party) {
    out.entries[party * counts_.size() + wave_column_] = {groups_[party].waves / waves, groups_[party].doubt / waves};
  }
  if (waves_explain_work_) weigh_by_costs(out);
}

void PacketEstimator::weigh_by_costs(Weights& out) {
  Pass& pass = passes_.front();
  CostFit& fit = pass.fit;
  if (!std::exchange(is_fitted_, true)) fit.refit(end_);
  const CostFit::Mix all = fit.mix_of(all_);
  for (size_t party = 0; party < groups_.size(); ++party) {
    const Group& group = groups_[party];
    if (group.waves <= 0) continue;
    const CostFit::Mix own = fit.mix_of(group.by_term);
    // Processes that share a cost cannot be told apart by it.
    const double unsure_waves = std::min((group.doubt + group.by_term[KernelTerms::kCommon]) / group.waves, 1.0);
    for (size_t column = 0; column < counts_.size(); ++column) {
      if (column == wave_column_ || (pass.are_cycles[column] != 0 && fit.follows_time(column))) continue;
      const std::optional<Weights::Entry> share = fit.share_of(column, own, all);
      if (!share) continue;
      out.known[column] = 1;
      out.entries[party * counts_.size() + column] = {share->part, share->doubt + share->part * unsure_waves};
    }
  }
}

}  // namespace wavemeter::accounting
