#pragma once

#include <optional>
#include <span>
#include <vector>

#include "collector/accounting/estimators/history.h"
#include "collector/model/account.h"
#include "collector/model/activity.h"

namespace wavemeter::accounting {

// The window as the timeline needs it.
struct Frame {
  TimePoint begin;
  TimePoint end;
  std::optional<bool> loaded;
  TimePoint last_idle = TimePoint::min();  // when the latest window without load began: all work before it is over

  Duration length() const { return end - begin; }
};

// One of those among whom counts are divided: a workload on a device, or a process in its workload.
struct Party {
  History* history = nullptr;
  bool present = false;
  bool doubtful = false;
  bool submitted = false;
  bool has_queue = false;  // unlike a DRM job, a queue can look drained while its last kernel runs
  std::optional<uint32_t> occupancy;
  TimePoint last_submit = TimePoint::min();
  Duration fringe{};

  // It ran for between `certain` and `possible`, most likely for `likely`. Only a party with possible time gets counts.
  Duration certain{};
  Duration alone{};  // at least this much of the certain time had no company
  Duration seen{};   // the union of its spans
  Duration likely{};
  Duration possible{};
  Duration active{};  // its part of the busy time, in which each moment is shared equally

  bool contends() const { return possible > Duration::zero(); }
  // Time after its queue drained, in which nobody else was seen.
  void add_tail(Duration time);
};

// Works out who ran for how long in one window. Reused from window to window.
class Timeline {
 public:
  Timeline();

  void reset(const Frame& frame);
  size_t add_party(History& history);
  void add_use(size_t party, const ProcessUse& use);
  void add_span(size_t party, TimePoint begin, TimePoint end);

  // What nobody can claim goes to `heir`; without one, to all who are present.
  void settle(std::optional<size_t> heir);

  std::span<const Party> parties() const { return parties_; }
  Method method() const { return method_; }
  // Whether the counts are one party's, made in its likely time: a window to learn its rates from.
  bool shows_rates() const { return shows_rates_; }

 private:
  struct Stretch {
    size_t party;
    TimePoint begin;
    TimePoint end;
  };
  struct Edge {
    TimePoint time;
    bool opens;
    size_t party;
  };

  Party* latest_submitter();
  void unite_stretches();
  void measure_stretches();
  void weigh_doubts();
  void measure_time_alone();
  void sweep(Party* trailing);
  void note_hidden_work();
  void hand_out_unclaimed(std::optional<size_t> heir);
  Duration unseen_busy_time() const;

  Frame frame_;
  std::vector<Party> parties_;
  std::vector<Stretch> stretches_;
  std::vector<Edge> edges_;
  Method method_ = Method::kExclusive;
  bool shows_rates_ = false;
};

}  // namespace wavemeter::accounting
