#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <thread>

#include "base/fd.h"
#include "collector/node/collector.h"

namespace wavemeter::control {

// Listens on the control socket, for root and for the daemon's own user.
class Server {
 public:
  // Fails where another daemon listens there. `collector` must outlive it.
  static Result<std::unique_ptr<Server>> start(const std::string& path, node::Collector& collector);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  struct Connection {
    UniqueFd socket;
    std::thread thread;
    std::atomic<bool> finished = false;
  };

  Server(std::string path, node::Collector& collector, UniqueFd listener);
  void accept_clients();
  void talk(Connection& connection);

  std::string path_;
  node::Collector& collector_;
  UniqueFd listener_;
  std::list<Connection> connections_;
  std::thread acceptor_;
};

}  // namespace wavemeter::control
