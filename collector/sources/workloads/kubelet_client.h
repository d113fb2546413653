#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "collector/model/status.h"
#include "collector/sources/workloads/reservation.h"

namespace wavemeter::workloads {

struct KubeletReply {
  SourceStatus status;
  std::vector<Reservation> reservations;
};

// Asks the kubelet's PodResources API. gRPC starts its threads only once the socket has been found.
class KubeletClient {
 public:
  KubeletClient();
  ~KubeletClient();

  // Blocks for a few seconds at most.
  KubeletReply list(const std::string& socket);
  // Ends the running call and all later ones. Safe to call from any thread.
  void cancel() { cancelled_ = true; }

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace wavemeter::workloads
