#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "collector/model/launches.h"
#include "exporter/cli/recording/entries.h"

namespace wavemeter::recording {

// Set in the number of a kernel that is not recorded.
inline constexpr uint64_t kNeighbourBit = uint64_t{1} << 32;

// One read of a queue, with numbers in place of the kernels' addresses.
struct QueueRead {
  uint64_t queue = 0;
  double previous = 0;
  double time = 0;
  std::span<const KernelWaves> passed;
  std::span<const uint32_t> launches;
  KernelWaves last;
  KernelWaves next;
  bool working = false;
  bool recorded = false;
  uint64_t unread = 0;
};

// Puts what reads of one GPU's queues have seen into its counter windows. A dispatch's pace is known only when it ends,
// so a window is held back until then. No I/O and no clock.
class WindowCutter {
 public:
  explicit WindowCutter(uint64_t gpu) : gpu_(gpu) {}

  void add_read(const QueueRead& read);
  // With its times, its events and what was hidden.
  void add_window(Window window);
  // Those that are complete or have waited for too long, if a recorded kernel ran in them.
  void take_due(double now, std::vector<Entry>& out);
  void take_all(double now, std::vector<Entry>& out);

 private:
  // What happened between two moments. Launches fall on its end, and the rest is spread evenly.
  struct Piece {
    double from = 0;
    double to = 0;
    std::optional<Row> row;
    double period = 0;
    double unread = 0;
    bool rough = false;
  };
  struct Held {
    Window window;
    std::map<uint64_t, Row> rows;
    double period_sum = 0;  // weighted by time
    double period_weight = 0;
  };
  // A queue that works.
  struct Queue {
    std::array<KernelWaves, kReadIndices.size()> running;
    double since = 0;
    bool saw_start = true;
  };

  void add_passed(const QueueRead& read, Queue& queue);
  void add_running(const Queue& queue, double until, bool rough);
  void add(Piece piece);
  static void apply(const Piece& piece, Held& held);
  void catch_up(double now);
  void release_oldest(double now, std::vector<Entry>& out);

  uint64_t gpu_;
  std::map<uint64_t, Queue> queues_;
  std::deque<Held> held_;
  std::vector<Piece> pending_;  // those that reach past the latest window
  double released_until_ = 0;
  double cut_until_ = 0;
};

}  // namespace wavemeter::recording
