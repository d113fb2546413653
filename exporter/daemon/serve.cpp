#include "exporter/daemon/serve.h"

#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/capabilities.h"
#include "base/heap.h"
#include "base/text.h"
#include "collector/sources/activity/activity_monitor.h"
#include "collector/sources/probes/locked_memory.h"
#include "exporter/control/server.h"
#include "exporter/daemon/jobs.h"
#include "exporter/daemon/reloader.h"
#include "exporter/status/pages.h"

namespace wavemeter::daemon {
namespace {

constexpr timespec kLinkCheckPeriod{.tv_sec = 1};
constexpr unsigned kSecondsToExit = 4;
constexpr uint16_t kFirstOrdinaryPort = 1024;

bool has_privileged_port(const std::string& address) {
  const auto port = parse_integer<uint16_t>(std::string_view(address).substr(address.rfind(':') + 1));
  return port && *port != 0 && *port < kFirstOrdinaryPort;
}

Result<> drop_capabilities(const config::Settings& settings) {
  if (settings.collector.ebpf) activity::raise_locked_memory_limit();  // while it still may
  std::vector<int> wanted = activity::capabilities_needed(settings);
  wanted.push_back(CAP_PERFMON);  // for the sampler's profiler ioctl
  if (std::ranges::any_of(settings.web.listen_addresses, has_privileged_port)) wanted.push_back(CAP_NET_BIND_SERVICE);
  return keep_only_capabilities(std::move(wanted));
}

// Threads inherit the mask, so only sigtimedwait() sees these.
sigset_t block_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on the size of files is then a full disk to the store
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// A thread that is stuck in the driver or on a client must not hold up a node's drain. The sampler follows by itself.
void exit_soon_regardless() {
  std::signal(SIGALRM, [](int) { ::_exit(0); });
  ::alarm(kSecondsToExit);
}

std::unique_ptr<control::Server> start_control(const config::Settings& settings, node::Collector& collector) {
  SourceStatus status = working("control");
  std::optional<control::Group> watchers;
  if (!settings.control_group.empty()) {
    if (auto group = control::find_group(settings.control_group)) {
      watchers = std::move(*group);
    } else {
      log::warn("only root can run top through this daemon: {}", group.error().message);
      status.reason = "no_group";
      status.detail = group.error().message;
      status.remedy = "Create the group and restart, or leave control.group empty.";
    }
  }
  auto server = control::Server::start(settings.path.control_socket, std::move(watchers), collector);
  if (server) {
    collector.report(status);
    return std::move(*server);
  }
  log::warn("pause, resume, stat and top cannot reach this daemon: {}", server.error().message);
  collector.report({.collector = "control",
                    .reason = "cannot_listen",
                    .detail = server.error().message,
                    .remedy = "Give --path.control-socket a place of its own that can be written."});
  return nullptr;
}

}  // namespace

Result<> serve(const config::Sources& sources) {
  share_one_heap();
  const sigset_t signals = block_signals();
  const auto settings = config::load(sources);
  if (!settings) return Failure(settings.error());
  log::set_level(settings->log_level);
  if (const auto dropped = drop_capabilities(*settings); !dropped) log::warn("{}", dropped.error().message);
  Reloader reloader(sources, *settings);

  // The port comes first: a second daemon that cannot have it must fail before it touches a GPU.
  std::optional<node::Collector> collector;
  std::atomic<bool> collecting = false;
  const auto server = http::Server::start(
      settings->web, {.snapshot = [&] { return collecting ? collector->snapshot() : nullptr; },
                      .pages = status::pages(),
                      .jobs = [&](const auto& parameters) { return serve_jobs(*settings, parameters); }});
  if (!server) return Failure(server.error());
  if (settings->web.listen_addresses == config::Web{}.listen_addresses) {
    log::info(
        "only this machine can scrape; for every network set --web.listen-address=:9420, or web.listen_address in "
        "the file. A scrape names tenants, so see --web.config.file for TLS and passwords");
  }
  collector.emplace(*settings, node::Role{.keeps_store = true});
  auto control = start_control(*settings, *collector);
  collecting = true;

  while (true) {
    const int signal = ::sigtimedwait(&signals, nullptr, &kLinkCheckPeriod);
    if (signal == SIGTERM || signal == SIGINT) break;
    if (signal == SIGHUP || reloader.link_was_swapped()) reloader.reload(*collector, **server);
  }
  log::info("stopping");
  exit_soon_regardless();
  // The totals are saved before the server is waited for, which a slow client can hold up.
  control.reset();
  collector->stop();
  return {};
}

}  // namespace wavemeter::daemon
