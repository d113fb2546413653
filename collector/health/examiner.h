#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "collector/health/snapshot.h"
#include "collector/sources/sensors/snapshot.h"

namespace wavemeter::health {

// Judges each physical GPU by its sensors and their past. A finding stands until a reading shows that it is over.
// No I/O and no clock.
class Examiner {
 public:
  // Sorted by address.
  std::vector<GpuHealth> examine(const std::vector<Device>& devices, const sensors::SensorSnapshot& sensors,
                                 TimePoint now);

 private:
  struct Patient {
    void note(Reason reason, std::string finding);
    void check_memory(const sensors::SocketSensors& socket);
    void check_resets(const sensors::SocketSensors& socket, TimePoint now);
    void check_links(const sensors::SocketSensors& socket, TimePoint now);
    void check_heat(const sensors::SocketSensors& socket, TimePoint now);

    GpuHealth health;
    std::optional<double> resets;
    TimePoint last_reset;
    std::optional<TimePoint> narrow_since;
    std::set<std::string> links_once_up;
    // By cause: the seconds throttled, as they were at some moments of the last minutes.
    std::map<std::string, std::deque<std::pair<TimePoint, double>>> throttled;
  };

  std::map<std::string, Patient> patients_;
};

}  // namespace wavemeter::health
