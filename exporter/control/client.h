#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/result.h"
#include "base/time.h"
#include "collector/model/counts.h"
#include "exporter/control/access.h"

namespace wavemeter::control {

// A connection to the daemon's control socket. An empty `gpu` means the whole node.
class Client {
 public:
  // See no_daemon() for the error that says that nothing listens there.
  static Result<Client> connect(const std::string& socket_path);

  // Fails, with the daemon's reason, unless this user has that access.
  Result<> require(Access access);

  Result<> pause(std::string_view gpu, std::optional<Duration> length);
  Result<> resume(std::string_view gpu);
  // The daemon gives up the counters at these PCI addresses, at most until this connection closes.
  Result<> borrow(const std::set<std::string>& gpus);
  Result<> give_back(std::string_view gpu);
  // Hands over what was counted on loan. Returns the GPUs that are paused.
  Result<std::set<std::string>> report(std::span<const LentWindow> windows);
  // The daemon ends its windows now, and answers once they are in its totals.
  Result<> flush();
  Result<> flush_with_energy();
  // The same, and it answers once they are in its store.
  Result<> save();
  // The body of one of the daemon's pages, such as "/status.json?gpu=0".
  Result<std::string> get(std::string_view path_and_query);

 private:
  explicit Client(UniqueFd socket) : socket_(std::move(socket)) {}
  Result<std::string> ask(const std::string& request);

  UniqueFd socket_;
};

bool no_daemon(const Error& connect_error);

}  // namespace wavemeter::control
