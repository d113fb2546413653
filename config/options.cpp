#include "config/options.h"

#include <algorithm>
#include <cctype>

#include "config/durations.h"
#include "config/event_selection.h"
#include "config/event_values.h"
#include "config/values.h"

namespace wavemeter::config {
namespace {

using Form = Option::Form;
using yaml::Node;

std::string write_bool(bool on) { return on ? "true" : "false"; }

// Makes options for the members of one part of the settings.
template <typename Part>
class Section {
 public:
  explicit Section(Part Settings::* part = nullptr) : part_(part) {}

  template <typename T>
  Option bind(Option option, T Part::* member, std::type_identity_t<std::function<Result<T>(const Node&)>> read,
              std::type_identity_t<std::function<std::string(const T&)>> write) const {
    option.read = [*this, member, read = std::move(read)](const Node& node, Settings& settings) -> Result<> {
      auto value = read(node);
      if (!value) return Failure(value.error());
      of(settings).*member = std::move(*value);
      return {};
    };
    option.write = [*this, member, write = std::move(write)](const Settings& settings) {
      return write(of(settings).*member);
    };
    return option;
  }

  Option text(Option option, std::string Part::* member) const {
    return bind(std::move(option), member, yaml::as_string, yaml::quote);
  }
  Option path(Option option, std::string Part::* member) const {
    return bind(std::move(option), member, read_required_path, yaml::quote);
  }
  Option toggle(std::string_view key, bool Part::* member, std::string_view help) const {
    return bind({key, key, "", Form::kSwitch, help}, member, yaml::as_bool, write_bool);
  }
  Option count(Option option, uint32_t Part::* member, uint32_t most) const {
    return bind(
        std::move(option), member, [most](const Node& node) { return yaml::as_integer(node, 1, most); },
        [](uint32_t value) { return std::to_string(value); });
  }
  // `names` are in the order of the enumerators.
  template <typename Enum>
  Option choice(Option option, Enum Part::* member, const std::vector<std::string>& names) const {
    return bind(
        std::move(option), member,
        [names](const Node& node) {
          return yaml::as_choice(node, names).map([](size_t i) { return static_cast<Enum>(i); });
        },
        [names](Enum value) { return names.at(static_cast<size_t>(value)); });
  }

 private:
  auto& of(auto& settings) const {
    if constexpr (std::is_same_v<Part, Settings>) {
      return settings;
    } else {
      return settings.*part_;
    }
  }

  Part Settings::* part_;
};

// New events are counted beside the default ones, unless counters.events, which is read next, says otherwise.
Result<> set_custom_events(const Node& node, Settings& settings) {
  auto custom = read_custom_events(node);
  if (!custom) return Failure(custom.error());
  Counters& counters = settings.counters;
  counters.custom = std::move(*custom);
  for (const CustomEvent& event : counters.custom) {
    if (!is_built_in_event(event.name) && std::ranges::count(counters.events, event.name) == 0) {
      counters.events.push_back(event.name);
    }
  }
  return {};
}

Result<> set_events(const Node& node, Settings& settings) {
  auto events = read_events(node, settings.counters.custom);
  if (!events) return Failure(events.error());
  settings.counters.events = std::move(*events);
  return {};
}

// clang-format off
std::vector<Option> make_options() {
  const Section<Settings> top;
  const Section counters(&Settings::counters);
  const Section workloads(&Settings::workloads);
  const Section energy(&Settings::energy);
  const Section jobs(&Settings::jobs);
  const Section collector(&Settings::collector);
  const Section dme(&Settings::dme);
  const Section web(&Settings::web);
  const Section paths(&Settings::path);
  constexpr Form kValue = Form::kValue;
  constexpr Form kList = Form::kList;
  return {
    {"counters.custom", "", "", kList, "Events added or corrected by block and id",
     set_custom_events, [](const Settings& settings) { return write_custom_events(settings.counters.custom); }},
    {"counters.events", "counters.events", "LIST", kList, "Events and presets to count",
     set_events, [](const Settings& settings) { return write_events(settings.counters.events); }},
    counters.bind({"counters.dimensions", "counters.dimensions", "LIST", kList, "Dimensions that device series keep"},
                  &Counters::dimensions, read_dimensions, write_dimensions),
    counters.bind({"counters.window", "counters.window", "TIME", kValue, "Time between reads of the counters"},
                  &Counters::window, read_window, write_window),
    counters.bind({"counters.idle_stop", "counters.idle-stop", "TIME", kValue,
                   "Let go of the GPUs after this long with no tenant, or never"},
                  &Counters::idle_stop, read_idle_stop, write_idle_stop),
    counters.bind({"counters.duty_cycle", "counters.duty-cycle", "TIME/TIME", kValue,
                   "Count, then hold nothing on any GPU, in turn"},
                  &Counters::duty_cycle, read_duty_cycle, write_duty_cycle),
    counters.choice({"counters.power_state", "counters.power-state", "STATE", kValue,
                     "standard or peak pins RDNA clocks so that counters count; it slows jobs"},
                    &Counters::power_state, {"unchanged", "standard", "peak"}),
    counters.choice({"counters.profiler_ioctl", "counters.profiler-ioctl", "WHEN", kValue,
                     "auto, on or off; auto avoids the drivers that it may deadlock"},
                    &Counters::profiler_ioctl, {"auto", "on", "off"}),
    counters.choice({"counters.min_firmware", "counters.min-firmware", "WHEN", kValue,
                     "auto or off; auto sends no packets to firmware that they may crash"},
                    &Counters::min_firmware, {"auto", "off"}),
    counters.bind({"counters.read_back", "counters.read-back", "", Form::kSwitch,
                   "Read the select registers back, to notice another profiler"},
                  &Counters::read_back, yaml::as_bool, write_bool),

    workloads.bind({"workloads.dimensions", "workloads.dimensions", "LIST", kList,
                    "Dimensions that workload series keep"},
                   &Workloads::dimensions, read_dimensions, write_dimensions),
    workloads.bind({"workloads.retain", "workloads.retain", "TIME", kValue,
                    "How long a finished workload stays in the scrape"},
                   &Workloads::retain, read_retain, format_duration),
    workloads.count({"workloads.max_workloads", "workloads.max-workloads", "N", kValue,
                     "Most workloads with series of their own"}, &Workloads::max_workloads, 1'000'000),
    workloads.count({"workloads.max_series", "workloads.max-series", "N", kValue,
                     "Most workload series in a scrape"}, &Workloads::max_series, 100'000'000),

    energy.bind({"energy.idle_watts", "energy.idle-watts", "WATTS", kValue, "A GPU's power at rest; auto learns it"},
                &Energy::idle_watts, read_idle_watts, write_idle_watts),

    jobs.bind({"jobs.retain", "jobs.retain", "TIME", kValue, "How long job records are kept"},
              &Jobs::retain, read_jobs_retain, format_duration),

    collector.toggle("collector.counters", &Collectors::counters, "Hardware block counters"),
    collector.toggle("collector.ebpf", &Collectors::ebpf, "eBPF probes that see who has work on each GPU"),
    collector.toggle("collector.sensors", &Collectors::sensors, "Power, temperature, clocks, memory and errors"),
    collector.toggle("collector.podresources", &Collectors::podresources, "The kubelet's GPU allocations"),
    collector.toggle("collector.processes", &Collectors::processes, "Series for each process"),
    collector.toggle("collector.kepler", &Collectors::kepler, "Energy under Kepler's metric names"),
    collector.toggle("collector.dme", &Collectors::dme, "Metrics under the names of AMD's exporter"),

    dme.bind({"dme.prefix", "dme.prefix", "PREFIX", kValue, "Put before each name at /metrics/dme, such as amd_"},
             &Dme::prefix, read_metric_prefix, yaml::quote),
    dme.text({"dme.cluster_name", "dme.cluster-name", "NAME", kValue, "The cluster_name label at /metrics/dme"},
             &Dme::cluster_name),

    web.bind({"web.listen_address", "web.listen-address", "ADDRESS", kList, "Where to serve; may be repeated"},
             &Web::listen_addresses, read_addresses, write_strings),
    web.text({"web.config_file", "web.config.file", "FILE", kValue,
              "TLS and passwords, in the Prometheus exporter-toolkit format"}, &Web::config_file),

    paths.path({"path.sysfs", "path.sysfs", "DIR", kValue, "The host's sysfs"}, &Paths::sysfs),
    paths.path({"path.procfs", "path.procfs", "DIR", kValue, "The host's procfs"}, &Paths::procfs),
    paths.text({"path.container_logs", "path.container-logs", "DIR", kValue, "The kubelet's links to container logs"},
               &Paths::container_logs),
    paths.text({"path.kubelet_socket", "path.kubelet-socket", "FILE", kValue, "The kubelet's PodResources socket"},
               &Paths::kubelet_socket),
    paths.text({"path.slurm_jobs", "path.slurm-jobs", "DIR", kValue, "Where Slurm's prolog tells of its jobs"},
               &Paths::slurm_jobs),
    paths.path({"path.state", "path.state", "DIR", kValue, "Job records, and what must outlive a restart"}, &Paths::state),
    paths.path({"path.control_socket", "path.control-socket", "FILE", kValue, "The daemon's socket for local commands"},
               &Paths::control_socket),

    top.text({"control.group", "control.group", "NAME", kValue, "A group whose members may run top through the daemon"},
             &Settings::control_group),
    top.text({"rocr.path", "rocr.path", "DIR", kValue, "Where ROCr is; else /opt/rocm, else the system's"},
             &Settings::rocr_path),
    top.text({"node.name", "node.name", "NAME", kValue, "This node's name; else the host name"}, &Settings::node_name),
    top.choice({"ebpf.hook", "ebpf.hook", "HOOK", kValue, "How queue creation is seen: auto, fexit or tracepoint"},
               &Settings::ebpf_hook, {"auto", "fexit", "tracepoint"}),
    top.choice({"log.level", "log.level", "LEVEL", kValue, "debug, info, warn or error"},
               &Settings::log_level, {"debug", "info", "warn", "error"}),
  };
}
// clang-format on

}  // namespace

std::span<const Option> options() {
  static const std::vector<Option> kOptions = make_options();
  return kOptions;
}

std::string variable_of(std::string_view flag) {
  std::string name = "WAVEMETER_";
  for (const unsigned char c : flag) name += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  return name;
}

}  // namespace wavemeter::config
