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
  BusySigns busy;
  bool by_packets = false;  // they say who launched the window's waves
  bool disproved = false;   // the device's count shows that the queues do not tell all

  Duration length() const { return end - begin; }
};

// One of those among whom counts are divided: a workload on a device, or a process in its workload.
struct Party {
  History* history = nullptr;
  bool present = false;
  bool doubtful = false;
  bool submitted = false;
  bool polls = false;
  bool launched = false;   // by the packets, it has some of the window's waves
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
  // These two leave out the time of its spans.
  Duration waiting{};
  Duration aside{};  // on video and copy engines

  bool contends() const { return possible > Duration::zero(); }
  // Time after its queue drained, in which nobody else was seen.
  void add_tail(Duration time, TimePoint now);
  bool runs_ahead(TimePoint now) const { return now < history->runs_ahead_until; }
};

// Works out who ran for how long in one window. Reused from window to window.
class Timeline {
 public:
  Timeline();

  void reset(const Frame& frame);
  size_t add_party(History& history);
  void add_use(size_t party, const ProcessUse& use);
  void add_span(size_t party, const ActiveSpan& span) { add(stretches_, party, span); }
  void add_side_span(size_t party, const ActiveSpan& span) { add(side_stretches_, party, span); }
  void add_wait(size_t party, const ActiveSpan& span) { add(waits_, party, span); }
  // `unseen_part` is how much of the window it ran for, should it have no span.
  void add_launches(size_t party, double unseen_part);

  // What nobody can claim goes to `heir`; without one, to all who are present.
  void settle(std::optional<size_t> heir);

  std::span<const Party> parties() const { return parties_; }
  Method method() const { return method_; }
  Duration active() const;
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
  void add(std::vector<Stretch>& stretches, size_t party, const ActiveSpan& span) const;
  static void unite(std::vector<Stretch>& stretches);
  void add_unseen_kernels();
  void measure_beyond_spans(std::vector<Stretch>& others, Duration Party::* time);
  void measure_stretches();
  void weigh_doubts();
  void measure_time_alone();
  void sweep(Party* trailing);
  void choose_method();
  void note_hidden_work();
  void hand_out_unclaimed(std::optional<size_t> heir);
  Duration unseen_busy_time() const;
  void fit_to_busy_time();
  void add_side_time();
  void scale_active_to(Duration most);

  Frame frame_;
  std::vector<Party> parties_;
  std::vector<Stretch> stretches_;
  std::vector<Stretch> side_stretches_;
  std::vector<Stretch> waits_;
  std::vector<Stretch> unseen_;
  std::vector<Edge> edges_;
  Method method_ = Method::kExclusive;
  bool shows_rates_ = false;
};

}  // namespace wavemeter::accounting
