#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "emulator/gpu/events.h"
#include "emulator/wire/messages.h"

// What a node is like and who works on it; emulator/SCENARIOS.md describes the keys.
namespace emu {

// A number for an event, which is given by name or as BLOCK:ID.
struct EventValue {
  std::optional<EventId> on(const Board& board) const { return named != nullptr ? named->on(board) : by_id; }

  std::string name;
  const NamedEvent* named = nullptr;
  EventId by_id{};
  double value = 0;
};

// kUnnamed stays in the cgroup that it has.
enum class TenantKind { kUnnamed, kPod, kProcess, kService, kSlurm, kDocker };

// What it does not state is as its tenant has it.
struct KernelSpec {
  std::string name;
  std::optional<Nanos> packet;
  std::vector<EventValue> rates;
  std::optional<double> watts;
};

struct TenantSpec {
  TenantKind kind = TenantKind::kUnnamed;
  std::string name;
  std::string container = "main";
  std::vector<uint32_t> gpus = {0};
  bool all_gpus = false;
  std::optional<uint32_t> partition;
  wire::TenantPlan plan;
  Nanos packet = 50 * kMillisecond;
  std::vector<EventValue> rates;
  std::optional<double> watts;
  std::vector<KernelSpec> kernels = {{}};
  double contention = 0;
  Nanos log_delay = 0;
  bool further_context = false;
};

enum class ClockStart { kCommand, kCounting, kManual };
enum class ProfilerAbi { kMainlineV2, kMainline, kDkms, kDkms0x28, kNone };

struct Scenario {
  bool read_index_at_launch = false;
  ClockStart clock = ClockStart::kCommand;
  ProfilerAbi profiler_ioctl = ProfilerAbi::kMainlineV2;
  std::optional<uint32_t> cp_firmware;
  bool gfxoff_clears_selects = false;
  std::optional<uint32_t> firmware_busy_percent;
  Nanos read_time = 400 * kMicrosecond;
  std::bitset<kBlockKinds> stuck_counters;
  bool newer_mi300_metrics = false;
  bool topology_refused = false;
  bool event_ages = true;
  std::optional<uint32_t> queue_slots;
  std::optional<uint32_t> process_slots;
  std::optional<Nanos> suspend_delay;
  std::optional<double> idle_watts;
  std::optional<double> power_noise;
  std::vector<EventValue> joules_per_event;
  Nanos wave_time = 2 * kMicrosecond;
  std::vector<uint32_t> absent;
  std::vector<TenantSpec> tenants;
};

// These throw a std::runtime_error that gives the line and the cause.
Scenario parse_scenario(const std::string& yaml);
// One entry of `tenants`, with its copies.
std::vector<TenantSpec> parse_tenant(const std::string& yaml);

Scenario default_scenario(size_t gpus);

}  // namespace emu
