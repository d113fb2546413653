#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/time.h"
#include "pm4/location.h"

// The settings in force: defaults, then the file, then variables, then flags. Already validated.
namespace wavemeter::config {

struct Paths {
  std::string sysfs = "/sys";
  std::string procfs = "/proc";
  std::string container_logs = "/var/log/containers";
  std::string kubelet_socket = "/var/lib/kubelet/pod-resources/kubelet.sock";
  std::string slurm_jobs = "/run/wavemeter/slurm";
  std::string state = "/var/lib/wavemeter";
  std::string control_socket = "/run/wavemeter/control.sock";
  bool operator==(const Paths&) const = default;
};

struct Web {
  std::vector<std::string> listen_addresses = {"localhost:9420"};
  std::string config_file;
  bool operator==(const Web&) const = default;
};

struct Collectors {
  bool counters = true;
  bool ebpf = true;
  bool sensors = true;
  bool podresources = true;
  bool processes = false;
  bool kepler = false;
  bool dme = false;
  bool operator==(const Collectors&) const = default;
};

enum class EbpfHook { kAuto, kFexit, kTracepoint };
enum class PowerState { kUnchanged, kStandard, kPeak };
enum class ProfilerIoctl { kAuto, kOn, kOff };
enum class MinFirmware { kAuto, kOff };

// Adds an event, or corrects a known one.
struct CustomEvent {
  std::string name;
  std::string block;
  uint32_t id = 0;
  std::vector<std::string> targets;  // empty: every target that has the block
  bool operator==(const CustomEvent&) const = default;
};

// Count for `on`, then hold nothing on any GPU for `off`.
struct DutyCycle {
  Duration on{};
  Duration off{};
  bool operator==(const DutyCycle&) const = default;
};

struct Counters {
  std::vector<std::string> events = {"default"};  // names of events and of presets
  std::vector<CustomEvent> custom;
  pm4::DimensionSet dimensions = {pm4::Dimension::kXcc, pm4::Dimension::kSe, pm4::Dimension::kSa, pm4::Dimension::kWgp,
                                  pm4::Dimension::kChannel};
  std::optional<Duration> window;                               // empty: auto
  std::optional<Duration> idle_stop = std::chrono::minutes(5);  // end the sampler after this long with no tenant
  std::optional<DutyCycle> duty_cycle;
  PowerState power_state = PowerState::kUnchanged;
  ProfilerIoctl profiler_ioctl = ProfilerIoctl::kAuto;
  MinFirmware min_firmware = MinFirmware::kAuto;
  bool read_back = true;
  bool operator==(const Counters&) const = default;
};

struct Workloads {
  pm4::DimensionSet dimensions = {pm4::Dimension::kXcc, pm4::Dimension::kSe, pm4::Dimension::kSa, pm4::Dimension::kWgp};
  Duration retain = std::chrono::minutes(10);
  uint32_t max_workloads = 256;
  uint32_t max_series = 100'000;
  bool operator==(const Workloads&) const = default;
};

struct Jobs {
  Duration retain = std::chrono::days(400);
  bool operator==(const Jobs&) const = default;
};

struct Energy {
  std::optional<double> idle_watts;  // per socket; empty: learn it
  bool operator==(const Energy&) const = default;
};

struct Dme {
  std::string prefix;  // of each name at /metrics/dme
  std::string cluster_name;
  bool operator==(const Dme&) const = default;
};

struct Settings {
  std::string config_file;
  Paths path;
  Web web;
  std::string control_group;  // its members may watch through the control socket; empty: nobody
  std::string rocr_path;
  std::string node_name;  // the host name unless set
  EbpfHook ebpf_hook = EbpfHook::kAuto;
  log::Level log_level = log::Level::kInfo;
  Collectors collector;
  Counters counters;
  Workloads workloads;
  Energy energy;
  Jobs jobs;
  Dme dme;
  bool operator==(const Settings&) const = default;
};

}  // namespace wavemeter::config
