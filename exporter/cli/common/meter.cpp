#include "exporter/cli/common/meter.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <set>

#include "collector/node/collector.h"
#include "collector/node/gpu_names.h"
#include "collector/sources/devices/discovery.h"
#include "exporter/status/json.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStartPatience = 30s;

config::Settings own_settings(config::Settings settings) {
  settings.counters.idle_stop.reset();
  settings.counters.duty_cycle.reset();
  return settings;
}

}  // namespace

Meter::Meter(std::string gpu) : gpu_(std::move(gpu)) {}

Meter::~Meter() = default;

Result<bool> Meter::find_daemon(const config::Paths& paths, control::Access access) {
  auto client = control::Client::connect(paths.control_socket);
  if (client) {
    if (const Result<> allowed = client->require(access); !allowed) return Failure(allowed.error());
    daemon_.emplace(std::move(*client));
  } else if (!control::no_daemon(client.error())) {
    return Failure(client.error());
  }
  return daemon_.has_value();
}

// A user who cannot write the state directory goes without the locks; the collector still notices a rival.
Result<> Meter::claim_counters(const config::Paths& paths) {
  std::set<std::string> addresses;
  for (const Device& device : devices::discover(paths.sysfs).devices) {
    if (device.compute && device.compute->gpu_id != 0 && (gpu_.empty() || device.gpu == gpu_))
      addresses.insert(device.gpu);
  }
  // As in a copy of another machine's sysfs, which is no reason to disturb this one's daemon.
  if (addresses.empty()) return {};
  ::mkdir(paths.state.c_str(), 0755);
  std::vector<UniqueFd> locks;
  for (const std::string& address : addresses) {
    const std::string path = fmt::format("{}/{}.lock", paths.state, address);
    UniqueFd lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      return Failure(Error{fmt::format("another wavemeter command is using the counters of {}", address), EBUSY});
    }
    locks.push_back(std::move(lock));
  }
  locks_ = std::move(locks);
  return daemon_ ? daemon_->borrow(gpu_) : Result<>();
}

void Meter::reconfigure(config::Settings settings) { collector_->reconfigure(own_settings(std::move(settings))); }

Result<> Meter::start_collector(config::Settings settings, Signals& signals) {
  if (settings.collector.counters) {
    if (auto claimed = claim_counters(settings.path); !claimed) return claimed;
  }
  const auto lenders_sampler = daemon_ ? view("").value_or(status::NodeView()).sampler_pid : std::nullopt;
  collector_ = std::make_unique<node::Collector>(
      own_settings(std::move(settings)), node::Role{.only_gpu = gpu_, .lenders_sampler = lenders_sampler.value_or(0)});

  const TimePoint deadline = Clock::now() + kStartPatience;
  while (!collector_->snapshot()->ready && Clock::now() < deadline) {
    if (!signals.sleep(20ms)) return fail("interrupted");
  }
  return {};
}

Result<std::optional<Error>> Meter::start_with_what_is_free(const Result<bool>& found, config::Settings settings,
                                                            Signals& signals) {
  const Result<> started = found ? start_collector(settings, signals) : Failure(found.error());
  if (started) return std::optional<Error>();
  if (found && started.error().code != EBUSY) return Failure(started.error());
  settings.collector.counters = false;
  return start_collector(settings, signals).map([&] { return std::optional(started.error()); });
}

Result<status::NodeView> Meter::view(std::string_view query) {
  Result<status::NodeView> view =
      collector_ ? status::view_of(*collector_->snapshot(), query, status::Audience::kLocal)
                 : daemon_->get(fmt::format("/status.json?{}", query)).and_then(status::parse_json);
  if (view && !gpu_.empty()) {
    std::erase_if(view->gpus, [&](const status::GpuView& each) { return each.gpu != gpu_; });
    std::erase_if(view->health, [&](const status::HealthView& each) { return each.gpu != gpu_; });
    std::erase_if(view->collectors, [&](const SourceStatus& each) { return !each.gpu.empty() && each.gpu != gpu_; });
  }
  return view;
}

Result<status::NodeView> Meter::fresh_view(std::string_view query) {
  if (collector_) {
    collector_->flush();
  } else if (const auto flushed = daemon_->flush(); !flushed) {
    return Failure(flushed.error());
  }
  return view(query);
}

Result<std::string> resolve_gpu(const config::Paths& paths, std::string_view name) {
  if (name.empty()) return {};
  return node::find_gpu(devices::discover(paths.sysfs).devices, name);
}

const SourceStatus* why_not_counting(const status::NodeView& view, const status::GpuView& gpu) {
  for (const std::string_view collector : {"counters", "sampler"}) {
    if (const SourceStatus* status = view.status_of(collector, gpu); status != nullptr && !status->up) return status;
  }
  return nullptr;
}

}  // namespace wavemeter::cli
