#include "exporter/cli/common/meter.h"

#include <set>

#include "collector/node/collector.h"
#include "collector/node/gpu_names.h"
#include "collector/sources/devices/discovery.h"
#include "config/event_selection.h"
#include "exporter/cli/common/loans.h"
#include "exporter/status/json.h"
#include "pm4/program.h"

namespace wavemeter::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStartPatience = 30s;
// The daemon does not wait longer for the windows of a GPU that it has lent.
constexpr Duration kLongestWindow = 1s;

config::Settings own_settings(config::Settings settings) {
  settings.counters.idle_stop.reset();
  settings.counters.duty_cycle.reset();
  if (settings.counters.window > kLongestWindow) settings.counters.window = kLongestWindow;
  return settings;
}

// Neither may events have to take more turns, nor cells be cleared more often.
bool costs_nothing(const config::Counters& counters, const std::string& name, const pm4::Target& target) {
  const auto event = pm4::find_event(target, name);
  if (!event) return true;
  if (name != "sq_waves" && pm4::find_block(target, event->block)->bits() == 32) return false;
  std::vector<pm4::Event> events = config::select_events(counters, target).events;
  if (std::ranges::count(events, name, &pm4::Event::name) != 0) return true;
  const size_t passes = pm4::plan_passes(target, events).size();
  events.push_back(*event);
  return pm4::plan_passes(target, events).size() <= passes;
}

void add_daemons_events(config::Counters& counters, const status::NodeView& daemon) {
  for (const status::GpuView& gpu : daemon.gpus) {
    for (const status::EventView& event : gpu.events) {
      const auto fits = [&](const status::GpuView& each) {
        const pm4::Target* target = pm4::find_target(each.target);
        return target == nullptr || costs_nothing(counters, event.name, *target);
      };
      if (std::ranges::count(counters.events, event.name) == 0 && config::is_built_in_event(event.name) &&
          std::ranges::all_of(daemon.gpus, fits)) {
        counters.events.push_back(event.name);
      }
    }
  }
}

// ROCr has to be up before a loan begins, or nobody would count while it starts.
bool has_started(const Snapshot& snapshot) {
  return snapshot.ready && std::ranges::none_of(snapshot.statuses, [](const SourceStatus& each) {
           return each.collector == "sampler" && each.reason == "starting";
         });
}

}  // namespace

Meter::Meter(std::string gpu) : gpu_(std::move(gpu)) {}

Meter::~Meter() { stop_collector(); }

// The counters stop before the loans and the locks end.
void Meter::stop_collector() {
  if (loans_) loans_->end();
  collector_.reset();
  loans_.reset();
  locks_.clear();
}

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

Result<> Meter::claim_counters(const config::Paths& paths, std::shared_ptr<const Family> family) {
  std::set<std::string> addresses;
  for (const Device& device : devices::discover(paths.sysfs).devices) {
    if (device.compute && device.compute->gpu_id != 0 && (gpu_.empty() || device.gpu == gpu_))
      addresses.insert(device.gpu);
  }
  // As in a copy of another machine's sysfs, which is no reason to disturb this one's daemon.
  if (addresses.empty()) return {};
  if (daemon_) {
    return control::Client::connect(paths.control_socket).map([&](control::Client lender) {
      loans_ = std::make_shared<Loans>(std::move(lender), paths.state, GpuNeed(addresses, std::move(family)));
    });
  }
  for (const std::string& address : addresses) {
    auto lock = lock_counters(paths.state, address);
    if (!lock) return Failure(lock.error());
    locks_.push_back(std::move(*lock));
  }
  return {};
}

void Meter::reconfigure(config::Settings settings) { collector_->reconfigure(own_settings(std::move(settings))); }

std::optional<TimePoint> Meter::first_counted(const std::string& gpu) const {
  return loans_ ? loans_->first_counted(gpu) : TimePoint();
}

Result<> Meter::take_counters() {
  if (loans_) loans_->freeze();
  return collector_->pause("", std::nullopt);
}

Result<> Meter::start_collector(config::Settings settings, Signals& signals, const std::optional<Watch>& watch) {
  const Watch watched = watch.value_or(Watch());
  const Result<> claimed = settings.collector.counters ? claim_counters(settings.path, watched.family) : Result<>();
  return claimed
      .and_then([&]() -> Result<> {
        const status::NodeView lender = daemon_ ? view("").value_or(status::NodeView()) : status::NodeView();
        if (watch) add_daemons_events(settings.counters, lender);
        node::Role role{.stands_by = loans_ != nullptr,
                        .starts_paused = loans_ && loans_->is_node_paused(),
                        .only_gpu = gpu_,
                        .lenders_sampler = lender.sampler_pid.value_or(0),
                        .queue_observer = watched.queue_observer};
        if (loans_) role.window_observers.push_back(loans_);
        if (watched.window_observer) role.window_observers.push_back(watched.window_observer);
        collector_ = std::make_unique<node::Collector>(own_settings(std::move(settings)), std::move(role));

        const TimePoint deadline = Clock::now() + kStartPatience;
        while (!has_started(*collector_->snapshot()) && Clock::now() < deadline) {
          if (!signals.sleep(20ms)) return fail("interrupted");
        }
        return loans_ ? loans_->begin(*collector_) : Result<>();
      })
      .or_else([&](const Error& error) -> Result<> {
        stop_collector();
        return Failure(error);
      });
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

Result<status::NodeView> Meter::fresh_view_with_energy(std::string_view query) {
  if (!collector_) return daemon_->flush_with_energy().and_then([&] { return view(query); });
  collector_->flush_with_energy();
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
