#include "collector/accounting/estimators/timeline.h"

#include <algorithm>
#include <tuple>

namespace wavemeter::accounting {
namespace {

// Queues are read this often where time divides the counts, so a span may begin this much early and end this much late.
constexpr Duration kEdgeError = std::chrono::milliseconds(10);
// One window of load under a drained queue may be the error of an edge.
constexpr uint32_t kHiddenWindowsForProof = 2;
// A kernel that outlasts its read index proves it anew, and anything else that looked like one is soon forgotten.
constexpr Duration kProofHoldsFor = std::chrono::seconds(10);
constexpr double kLeastDuty = 0.001;
constexpr size_t kUsualStretches = 256;

}  // namespace

void Party::add_tail(Duration time, TimePoint now) {
  possible += time;
  if (!runs_ahead(now)) return;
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
  for (auto* stretches : {&stretches_, &side_stretches_, &waits_, &unseen_}) stretches->clear();
  edges_.clear();
}

size_t Timeline::add_party(History& history) {
  parties_.push_back({.history = &history});
  return parties_.size() - 1;
}

void Timeline::add_use(size_t party, const ProcessUse& use) {
  Party& user = parties_[party];
  user.present = true;
  user.doubtful |= use.doubtful && !frame_.by_packets;
  user.polls |= use.polls;
  // The firmware's load is sampled, and whatever hid a stranger from the probes may have held up those samples too.
  if (use.stranger && !frame_.busy.time) frame_.busy.seems_idle = false;
  user.fringe = std::max(user.fringe, use.fringe);
  user.submitted |= use.packets > 0;
  user.has_queue |= use.packets_known;
  if (use.cu_occupancy) user.occupancy = user.occupancy.value_or(0) + *use.cu_occupancy;
  if (use.last_submit) user.last_submit = std::max(user.last_submit, *use.last_submit);
}

void Timeline::add(std::vector<Stretch>& stretches, size_t party, const ActiveSpan& span) const {
  const Stretch stretch{party, std::max(span.begin, frame_.begin), std::min(span.end, frame_.end)};
  if (stretch.begin < stretch.end) stretches.push_back(stretch);
}

void Timeline::add_launches(size_t party, double unseen_part) {
  parties_[party].launched = true;
  add(unseen_, party, {0, frame_.begin, frame_.begin + std::chrono::round<Duration>(frame_.length() * unseen_part)});
}

void Timeline::settle(std::optional<size_t> heir) {
  Party* const trailing = latest_submitter();
  add_unseen_kernels();
  unite(stretches_);
  measure_stretches();
  measure_beyond_spans(waits_, &Party::waiting);
  measure_beyond_spans(side_stretches_, &Party::aside);
  weigh_doubts();
  measure_time_alone();
  sweep(trailing);
  choose_method();
  note_hidden_work();
  if (edges_.empty()) hand_out_unclaimed(heir);
  fit_to_busy_time();
  add_side_time();
}

void Timeline::choose_method() {
  const auto contenders = std::ranges::count_if(parties_, &Party::contends);
  // A late read hides nothing where the queue was busy throughout.
  shows_rates_ = contenders == 1 && !frame_.disproved && std::ranges::any_of(parties_, [&](const Party& party) {
                   return party.doubtful ? party.seen == frame_.length() : party.likely > Duration::zero();
                 });
  // Where no shader ran, there are no counts to get wrong.
  const bool is_clear = stretches_.empty() ? contenders == 0 && frame_.loaded != true : contenders == 1;
  if (std::ranges::count_if(parties_, &Party::present) == 1) {
    method_ = Method::kExclusive;
  } else if (frame_.by_packets) {
    method_ = contenders == 1 ? Method::kSole : Method::kPackets;
  } else {
    const bool is_sure = is_clear && !frame_.disproved && std::ranges::none_of(parties_, &Party::doubtful);
    method_ = is_sure ? Method::kSole : Method::kEstimated;
  }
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

void Timeline::unite(std::vector<Stretch>& stretches) {
  std::ranges::sort(stretches, {}, [](const Stretch& stretch) { return std::pair(stretch.party, stretch.begin); });
  size_t kept = 0;
  for (const Stretch& next : stretches) {
    if (kept > 0 && stretches[kept - 1].party == next.party && stretches[kept - 1].end >= next.begin) {
      stretches[kept - 1].end = std::max(stretches[kept - 1].end, next.end);
    } else {
      stretches[kept++] = next;
    }
  }
  stretches.resize(kept);
}

// Waves under a drained queue are those of a kernel that its read index has passed.
void Timeline::add_unseen_kernels() {
  std::erase_if(unseen_, [&](const Stretch& unseen) {
    return std::ranges::find(stretches_, unseen.party, &Stretch::party) != stretches_.end();
  });
  stretches_.insert(stretches_.end(), unseen_.begin(), unseen_.end());
}

void Timeline::measure_beyond_spans(std::vector<Stretch>& others, Duration Party::* time) {
  if (others.empty()) return;
  others.insert(others.end(), stretches_.begin(), stretches_.end());
  unite(others);
  for (const auto& [index, begin, end] : others) parties_[index].*time += end - begin;
  for (Party& party : parties_) party.*time -= party.seen;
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
    const bool submitted_unseen = party.submitted && unseen && party.waiting == Duration::zero() && !frame_.by_packets;
    party.doubtful = (party.doubtful || submitted_unseen) && frame_.loaded.value_or(!frame_.busy.seems_idle);
    const bool cleared = unseen && party.occupancy == 0U && others_explain_load;
    party.likely = party.possible = party.doubtful && !cleared ? frame_.length() : party.seen;
    if (party.launched) party.possible = std::max(party.possible, Duration(1));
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
  const bool may_have_tails =
      frame_.loaded == true && !frame_.by_packets && std::ranges::none_of(parties_, &Party::polls);
  TimePoint now = frame_.begin;
  Duration credit{};  // what a party that had run since the window began would have been given
  int running = 0;
  const auto advance_to = [&](TimePoint time) {
    if (running > 0) {
      credit += (time - now) / running;
    } else if (may_have_tails && trailing != nullptr && trailing->has_queue) {
      trailing->add_tail(time - now, time);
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
    history.hidden_windows = edges_.empty() && party.contends() && !party.launched ? history.hidden_windows + 1 : 0;
    if (history.hidden_windows >= kHiddenWindowsForProof) history.runs_ahead_until = frame_.end + kProofHoldsFor;
  }
}

// Nobody was seen to run shaders. The window goes to the latest submitter, else to those who kept the GPU busy in
// another way, else to the only one there, else to the heir.
void Timeline::hand_out_unclaimed(std::optional<size_t> heir) {
  const auto explains = [&](const Party& party) {
    return party.polls || (party.aside > Duration::zero() && frame_.loaded != true);
  };
  if (std::ranges::none_of(parties_, &Party::contends) && std::ranges::any_of(parties_, explains)) {
    for (Party& party : parties_) party.likely = party.possible = explains(party) ? frame_.length() : Duration::zero();
    return;
  }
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
    if (party.runs_ahead(frame_.end) && party.contends()) return frame_.length();
    fringe = std::max(fringe, party.fringe);
  }
  return fringe > Duration::zero() ? fringe / 2 : frame_.length();
}

// Reads of queues only sample the time. The GPU's own count says how much there was.
void Timeline::fit_to_busy_time() {
  const auto works = [](const Party& party) { return party.active > Duration::zero(); };
  double duties = 0;
  for (const Party& party : parties_) {
    if (!works(party)) continue;
    party.history->duty.add(to_seconds(party.likely) / to_seconds(frame_.length()));
    duties += party.history->duty.mean() + kLeastDuty;
  }
  if (!frame_.busy.time) return;
  const Duration busy = std::min(*frame_.busy.time, frame_.length());
  scale_active_to(busy);
  if (std::ranges::any_of(parties_, &Party::polls)) return;
  const double unseen = to_seconds(busy - active());
  for (Party& party : parties_) {
    if (works(party)) party.active += from_seconds(unseen * (party.history->duty.mean() + kLeastDuty) / duties);
  }
}

void Timeline::add_side_time() {
  if (side_stretches_.empty()) return;
  for (Party& party : parties_) party.active += party.aside;
  scale_active_to(frame_.length());
}

void Timeline::scale_active_to(Duration most) {
  const Duration total = active();
  if (total <= most) return;
  for (Party& party : parties_)
    party.active = from_seconds(to_seconds(party.active) * to_seconds(most) / to_seconds(total));
}

Duration Timeline::active() const {
  Duration total{};
  for (const Party& party : parties_) total += party.active;
  return total;
}

}  // namespace wavemeter::accounting
