#pragma once

#include <memory>
#include <vector>

#include "base/worker.h"
#include "collector/sources/sensors/socket_reader.h"

namespace wavemeter::sensors {

// Runs one socket's reader on a thread of its own. No call waits for a read.
class SocketPoller {
 public:
  // The first `eager_reads` come a second apart even if the socket is idle. All but the very first are `lag` late.
  SocketPoller(const Socket& socket, bool paused, int eager_reads, Duration lag);
  ~SocketPoller() { stop_within({}); }

  const Socket& socket() const { return socket_; }

  void set_in_use(bool in_use);
  void set_paused(bool paused);
  void stop_within(Duration patience) { worker_.stop_within(patience); }

  void append_readings(std::vector<PowerReading>& out);
  void append_to(SensorSnapshot& snapshot) const;
  bool has_tried() const;

 private:
  struct Shared;
  Socket socket_;
  std::shared_ptr<Shared> shared_;
  Worker worker_;
};

// How long to leave a socket alone after `report`.
Duration pause_after(const SocketReport& report, bool in_use);

}  // namespace wavemeter::sensors
