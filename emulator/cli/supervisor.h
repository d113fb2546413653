#pragma once

#include "emulator/cli/launch.h"
#include "emulator/node/node.h"

namespace emu {

// The main thread of a node: it accepts connections, starts the tenants and COMMAND, and passes signals on.
class Supervisor {
 public:
  Supervisor(Node& node, const wire::Connection& listener);

  // Returns COMMAND's exit status, once no tenant is left.
  int run(Lock& lock, const Program& command);

 private:
  void serve_until(Lock& lock, const std::function<bool()>& over, Nanos deadline = kNever);
  void accept();
  void take_signals();
  void reap();
  void note_exit(Tenant& tenant, int wait_status);
  void end_tenants(Lock& lock);

  Node& node_;
  const wire::Connection& listener_;
  int signal_fd_;
  int command_pid_ = 0;
  std::optional<int> status_;
};

}  // namespace emu
