#include "exporter/control/client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include "base/text.h"
#include "exporter/control/lent_windows.h"
#include "exporter/control/wire.h"

namespace wavemeter::control {
namespace {

constexpr Duration kPatience = std::chrono::seconds(20);
constexpr size_t kLargestReply = size_t{256} << 20;

void discard(const std::string& /*reply*/) {}

}  // namespace

bool no_daemon(const Error& connect_error) {
  return connect_error.code == ENOENT || connect_error.code == ECONNREFUSED;
}

Result<Client> Client::connect(const std::string& socket_path) {
  const auto address = address_of(socket_path);
  if (!address) return Failure(address.error());
  UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_timeouts(socket.get(), kPatience, kPatience);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) == 0) {
    return Client(std::move(socket));
  }
  const int code = errno;
  Error error = fail_errno(socket_path, code).value();
  if (code == EACCES) error.message += "; only root may control the daemon, and its control.group watch it";
  if (no_daemon(error)) error.message += "; is wavemeter serve running, with this --path.control-socket?";
  return Failure(error);
}

Result<std::string> Client::ask(const std::string& request) {
  // A daemon that refuses us says why before it closes, so its reply may be there even if sending fails.
  std::ignore = send_message(socket_.get(), request);
  auto reply = receive_message(socket_.get(), kLargestReply);
  if (!reply) return reply;
  const bool accepted = reply->starts_with('+');
  reply->erase(0, 1);
  return accepted ? reply : fail("{}", *reply);
}

Result<> Client::require(Access access) {
  return ask(access == Access::kControl ? "may-control" : "may-watch").map(discard);
}

Result<> Client::pause(std::string_view gpu, std::optional<Duration> length) {
  return ask(length ? fmt::format("pause-for\n{}\n{}", length->count(), gpu) : fmt::format("pause\n{}", gpu))
      .map(discard);
}

Result<> Client::resume(std::string_view gpu) { return ask(fmt::format("resume\n{}", gpu)).map(discard); }

Result<> Client::borrow(const std::set<std::string>& gpus) {
  return ask(fmt::format("borrow\n{}", fmt::join(gpus, "\n"))).map(discard);
}

Result<> Client::give_back(std::string_view gpu) { return ask(fmt::format("give-back\n{}", gpu)).map(discard); }

Result<std::set<std::string>> Client::report(std::span<const LentWindow> windows) {
  return ask("counted\n" + format_windows(windows)).map([](const std::string& reply) {
    std::set<std::string> pauses;
    for (const std::string_view line : split(reply, '\n')) pauses.emplace(trim(line));
    return pauses;
  });
}

Result<> Client::flush_with_energy() { return ask("flush-with-energy").map(discard); }
Result<> Client::flush() { return ask("flush").map(discard); }
Result<> Client::save() { return ask("save").map(discard); }
Result<std::string> Client::get(std::string_view path_and_query) { return ask(fmt::format("get\n{}", path_and_query)); }

}  // namespace wavemeter::control
