#include "collector/accounting/estimators/timeline.h"

#include <algorithm>
#include <tuple>

namespace wavemeter::accounting {
namespace {

// Queues are read this often on a shared GPU, so a span may begin this much early and end this much late.
constexpr Duration kEdgeError = std::chrono::milliseconds(10);
// One window of load under a drained queue may be the error of an edge.
constexpr uint32_t kHiddenWindowsForProof = 2;
constexpr size_t kUsualStretches = 256;

}  // namespace

void Party::add_tail(Duration time) {
  possible += time;
  if (!history->runs_ahead) return;
  likely += time;
  active += time;
}

Timeline::Timeline() {
  stretches_.reserve(kUsualStretches);
  edges_.reserve(2 * kUsualStretches);
}

void Timeline::reset(const Frame& frame) {
  frame_ = frame;
  // The counts of a window without length must still go to someone.
  frame_.end = std::max(frame.end, frame.begin + Duration(1));
  parties_.clear();
  stretches_.clear();
  edges_.clear();
}

size_t Timeline::add_party(History& history) {
  parties_.push_back({.history = &history});
  return parties_.size() - 1;
}

void Timeline::add_use(size_t party, const ProcessUse& use) {
  Party& user = parties_[party];
  user.present = true;
  user.doubtful |= use.doubtful;
  user.fringe = std::max(user.fringe, use.fringe);
  user.submitted |= use.packets > 0;
  user.has_queue |= use.packets_known;
  if (use.cu_occupancy) user.occupancy = user.occupancy.value_or(0) + *use.cu_occupancy;
  if (use.last_submit) user.last_submit = std::max(user.last_submit, *use.last_submit);
}

void Timeline::add_span(size_t party, TimePoint begin, TimePoint end) {
  begin = std::max(begin, frame_.begin);
  end = std::min(end, frame_.end);
  if (begin < end) stretches_.push_back({party, begin, end});
}

void Timeline::settle(std::optional<size_t> heir) {
  Party* const trailing = latest_submitter();
  unite_stretches();
  measure_stretches();
  weigh_doubts();
  measure_time_alone();
  sweep(trailing);

  const auto contenders = std::ranges::count_if(parties_, &Party::contends);
  const bool clear = contenders == 1 && !stretches_.empty() && std::ranges::none_of(parties_, &Party::doubtful);
  // A late read hides nothing where the queue was busy throughout.
  shows_rates_ = contenders == 1 && std::ranges::any_of(parties_, [&](const Party& party) {
                   return party.doubtful ? party.seen == frame_.length() : party.likely > Duration::zero();
                 });
  if (std::ranges::count_if(parties_, &Party::present) == 1) {
    method_ = Method::kExclusive;
  } else {
    method_ = clear ? Method::kSole : Method::kEstimated;
  }
  note_hidden_work();
  if (edges_.empty()) hand_out_unclaimed(heir);
}

// Whose last kernel may still have been running when the window began.
Party* Timeline::latest_submitter() {
  Party* latest = nullptr;
  std::pair best(frame_.last_idle, TimePoint::max());
  for (Party& party : parties_) {
    const TimePoint submit = party.last_submit <= frame_.begin ? party.last_submit : TimePoint::min();
    const std::pair rank(std::max(party.history->last_active, submit), submit);
    if (party.has_queue && rank > best) std::tie(latest, best) = std::pair(&party, rank);
  }
  return latest;
}

void Timeline::unite_stretches() {
  std::ranges::sort(stretches_, {}, [](const Stretch& stretch) { return std::pair(stretch.party, stretch.begin); });
  size_t kept = 0;
  for (const Stretch& next : stretches_) {
    if (kept > 0 && stretches_[kept - 1].party == next.party && stretches_[kept - 1].end >= next.begin) {
      stretches_[kept - 1].end = std::max(stretches_[kept - 1].end, next.end);
    } else {
      stretches_[kept++] = next;
    }
  }
  stretches_.resize(kept);
}

void Timeline::measure_stretches() {
  for (const auto& [index, begin, end] : stretches_) {
    Party& party = parties_[index];
    const int inner_edges = (begin > frame_.begin ? 1 : 0) + (end < frame_.end ? 1 : 0);
    party.seen += end - begin;
    party.certain += std::max(end - begin - (inner_edges * kEdgeError), Duration::zero());
    party.history->last_active = std::max(party.history->last_active, end);
  }
}

// A party in doubt counts as active all along, unless the hardware says that it was not.
void Timeline::weigh_doubts() {
  const bool others_explain_load =
      !stretches_.empty() || std::ranges::any_of(parties_, [](const Party& party) { return party.occupancy > 0U; });
  for (size_t index = 0; index < parties_.size(); ++index) {
    Party& party = parties_[index];
    const bool unseen = party.seen == Duration::zero();
    party.doubtful = (party.doubtful || (party.submitted && unseen)) && frame_.loaded != false;
    const bool cleared = unseen && party.occupancy == 0U && others_explain_load;
    party.likely = party.possible = party.doubtful && !cleared ? frame_.length() : party.seen;
    if (party.likely == frame_.length()) {
      edges_.push_back({frame_.begin, true, index});
      edges_.push_back({frame_.end, false, index});
    }
  }
  for (const auto& [index, begin, end] : stretches_) {
    if (parties_[index].likely == frame_.length()) continue;
    edges_.push_back({begin, true, index});
    edges_.push_back({end, false, index});
  }
}

void Timeline::measure_time_alone() {
  Duration overlap{};
  TimePoint covered_until = frame_.begin;
  std::ranges::sort(stretches_, {}, &Stretch::begin);
  for (const Stretch& stretch : stretches_) {
    overlap += std::max(std::min(stretch.end, covered_until) - stretch.begin, Duration::zero());
    covered_until = std::max(covered_until, stretch.end);
  }
  // A queue that cannot be read may have run at any time.
  if (std::ranges::any_of(parties_, [](const Party& party) { return party.doubtful && !party.has_queue; })) return;
  for (Party& party : parties_) party.alone = std::max(party.certain - overlap, Duration::zero());
}

// Shares each moment among those who ran in it. A moment with nobody may hide the tail of whoever ran last.
void Timeline::sweep(Party* trailing) {
  std::ranges::sort(edges_, {}, [](const Edge& edge) { return std::tuple(edge.time, !edge.opens, edge.party); });
  TimePoint now = frame_.begin;
  Duration credit{};  // what a party that had run since the window began would have been given
  int running = 0;
  const auto advance_to = [&](TimePoint time) {
    if (running > 0) {
      credit += (time - now) / running;
    } else if (trailing != nullptr && trailing->has_queue && frame_.loaded == true) {
      trailing->add_tail(time - now);
    }
    now = time;
  };
  for (const Edge& edge : edges_) {
    advance_to(edge.time);
    Party& party = parties_[edge.party];
    party.active += edge.opens ? -credit : credit;
    running += edge.opens ? 1 : -1;
    if (!edge.opens) trailing = &party;
  }
  advance_to(frame_.end);
}

void Timeline::note_hidden_work() {
  for (const Party& party : parties_) {
    History& history = *party.history;
    history.hidden_windows = edges_.empty() && party.contends() ? history.hidden_windows + 1 : 0;
    history.runs_ahead |= history.hidden_windows >= kHiddenWindowsForProof;
  }
}

// Nobody was seen at work. The window goes to the latest submitter, else to the only one there, else to the heir.
void Timeline::hand_out_unclaimed(std::optional<size_t> heir) {
  if (std::ranges::none_of(parties_, &Party::contends)) {
    if (heir && method_ != Method::kExclusive) {
      parties_[*heir].possible = frame_.length();
    } else {
      for (Party& party : parties_) party.possible = party.present ? frame_.length() : Duration::zero();
    }
  }
  const auto takers = std::max<ptrdiff_t>(std::ranges::count_if(parties_, &Party::contends), 1);
  const Duration busy = unseen_busy_time();
  for (Party& party : parties_) {
    party.likely = party.possible;
    if (frame_.loaded == true) party.active = std::min(party.possible, busy) / takers;
  }
}

// Work that began or ended between two reads may just reach into the window, which then was idle for the rest.
Duration Timeline::unseen_busy_time() const {
  Duration fringe{};
  for (const Party& party : parties_) {
    if (party.history->runs_ahead && party.contends()) return frame_.length();
    fringe = std::max(fringe, party.fringe);
  }
  return fringe > Duration::zero() ? fringe / 2 : frame_.length();
}

}  // namespace wavemeter::accounting
