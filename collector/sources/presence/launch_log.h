#pragma once

#include <span>
#include <vector>

#include "collector/model/activity.h"
#include "collector/sources/presence/intervals.h"

namespace wavemeter::activity {

// What one process's queues have launched on one device, from read to read, until it is cut into windows.
class LaunchLog {
 public:
  // `when` is a guess. They may have passed at any time until they were `seen`.
  void add(Interval when, TimePoint seen, std::span<const KernelWaves> passed);
  // Those of one time add up.
  void add(TimePoint time, const Frontier& frontier);

  // Hands over all that lies before `end`.
  Leeway take(TimePoint end, uint32_t use, std::vector<Launch>& out);
  bool empty() const { return passages_.empty(); }

 private:
  struct Passage {
    Interval when;
    TimePoint seen;
    KernelWaves waves;
  };
  struct Sighting {
    TimePoint time;
    Frontier frontier;
  };

  void merge_passages();

  std::vector<Passage> passages_;
  std::vector<Sighting> sightings_;
};

}  // namespace wavemeter::activity
