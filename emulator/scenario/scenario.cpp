#include "emulator/scenario/scenario.h"

#include <fmt/core.h>

#include "emulator/scenario/values.h"

namespace emu {
namespace {

using namespace values;

constexpr Nanos kQueueLead = 300 * kMillisecond;
constexpr Nanos kDefaultSuspendDelay = 5 * kSecond;
constexpr uint32_t kMostCopies = 10'000;
constexpr double kUsualContention = 0.5;

void read_identity(Value value, TenantKind kind, TenantSpec& spec) {
  if (spec.kind != TenantKind::kUnnamed)
    refuse(value, "a tenant is only one of pod, process, service, slurm and docker");
  spec.kind = kind;
  spec.name = text(value);
  if (spec.name.empty()) refuse(value, "a tenant's name cannot be empty");
  if (kind == TenantKind::kPod && spec.name.find('/') == std::string::npos) refuse(value, "a pod is NAMESPACE/NAME");
  if (kind == TenantKind::kSlurm) spec.name = std::to_string(whole_number(value));
}

void read_gpus(Value value, TenantSpec& spec) {
  spec.all_gpus = is_word(value, "all");
  spec.plan.uses_gpu = !is_word(value, "none");
  if (!spec.all_gpus && spec.plan.uses_gpu) spec.gpus = whole_numbers(value);
}

void read_bursts(Value value, wire::Timetable& times) {
  read_mapping(value, {{"count", [&](Value v) { times.count = whole_number(v); }},
                       {"busy", [&](Value v) { times.busy = positive_duration(v); }},
                       {"idle", [&](Value v) { times.idle = duration(v); }}});
}

void read_load(Value value, wire::Load& load) {
  const auto read_steps = [&](Value list) {
    if (!list.IsSequence() || list.size() == 0 || list.size() > load.steps.size())
      refuse(list, fmt::format("a list of 1 to {} numbers is expected here", load.steps.size()));
    load.count = 0;
    for (Value step : list) load.steps.at(load.count++) = number(step);
  };
  read_mapping(value, {{"steps", read_steps}, {"each", [&](Value v) { load.each = positive_duration(v); }}});
}

std::vector<KernelSpec> read_kernels(Value list) {
  if (!list.IsSequence() || list.size() == 0) refuse(list, "a list of kernels is expected here");
  std::vector<KernelSpec> kernels;
  for (Value entry : list) {
    KernelSpec kernel;
    read_mapping(entry, {{"name", [&](Value v) { kernel.name = text(v); }},
                         {"packet", [&](Value v) { kernel.packet = positive_duration(v); }},
                         {"rates", [&](Value v) { kernel.rates = event_values(v); }},
                         {"watts", [&](Value v) { kernel.watts = number(v); }}});
    if (kernel.name.empty() || kernel.name.size() >= wire::KernelName().size())
      refuse(entry, fmt::format("a kernel needs a name of fewer than {} bytes", wire::KernelName().size()));
    if (std::ranges::count(kernels, kernel.name, &KernelSpec::name) > 0) refuse(entry, "two kernels have one name");
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

std::vector<TenantSpec> copies_of(const TenantSpec& spec, uint32_t copies, Nanos every) {
  std::vector<TenantSpec> specs(copies, spec);
  for (uint32_t at = 0; at < copies; ++at) {
    TenantSpec& copy = specs[at];
    if (copies > 1) {
      copy.name = spec.kind == TenantKind::kSlurm ? std::to_string(std::stoull(spec.name) + at)
                                                  : fmt::format("{}-{}", spec.name, at);
    }
    copy.plan.times.start += at * every;
    copy.plan.times.queue = std::max<Nanos>(spec.plan.times.queue + at * every, 0);
  }
  return specs;
}

std::vector<TenantSpec> read_tenant(Value entry) {
  using enum TenantKind;
  TenantSpec spec;
  wire::TenantPlan& plan = spec.plan;
  std::optional<Nanos> queue;
  std::optional<double> contention;
  uint32_t copies = 1;
  Nanos every = 0;
  const auto read_queue = [&](Value v) {
    plan.queue_before_command = is_word(v, "before");
    queue = plan.queue_before_command ? 0 : duration(v);
  };
  read_mapping(entry, {{"pod", [&](Value v) { read_identity(v, kPod, spec); }},
                       {"process", [&](Value v) { read_identity(v, kProcess, spec); }},
                       {"service", [&](Value v) { read_identity(v, kService, spec); }},
                       {"slurm", [&](Value v) { read_identity(v, kSlurm, spec); }},
                       {"docker", [&](Value v) { read_identity(v, kDocker, spec); }},
                       {"container", [&](Value v) { spec.container = text(v); }},
                       {"gpu", [&](Value v) { read_gpus(v, spec); }},
                       {"partition", [&](Value v) { spec.partition = whole_number(v); }},
                       {"start", [&](Value v) { plan.times.start = duration(v); }},
                       {"queue", read_queue},
                       {"bursts", [&](Value v) { read_bursts(v, plan.times); }},
                       {"packet", [&](Value v) { spec.packet = positive_duration(v); }},
                       {"load", [&](Value v) { read_load(v, plan.load); }},
                       {"kernels", [&](Value v) { spec.kernels = read_kernels(v); }},
                       {"contention", [&](Value v) { contention = number(v); }},
                       {"overstated", [&](Value v) { plan.overstated = number(v); }},
                       {"rates", [&](Value v) { spec.rates = event_values(v); }},
                       {"watts", [&](Value v) { spec.watts = number(v); }},
                       {"vram", [&](Value v) { plan.vram = bytes(v); }},
                       {"context", [&](Value v) { spec.further_context = choice(v, {"primary", "further"}) == 1; }},
                       {"burn_cpu", [&](Value v) { plan.burn_cpu = flag(v); }},
                       {"exit", [&](Value v) { plan.exit = flag(v); }},
                       {"log_delay", [&](Value v) { spec.log_delay = duration(v); }},
                       {"copies", [&](Value v) { copies = whole_number(v); }},
                       {"every", [&](Value v) { every = duration(v); }}});
  spec.contention = contention.value_or(entry["load"] || entry["kernels"] ? kUsualContention : 0);
  if (spec.contention > 1 || plan.overstated == 0) refuse(entry, "'contention' is above 1, or 'overstated' is 0");
  plan.times.queue = queue.value_or(plan.times.start - kQueueLead);
  if (plan.times.queue > plan.times.start && plan.times.count > 0) refuse(entry, "'queue' comes after 'start'");
  if (copies > kMostCopies || every > kNever / 4 / kMostCopies) refuse(entry, "'copies' or 'every' is too large");
  return copies_of(spec, copies, every);
}

void read_tenants(Value list, Scenario& scenario) {
  if (!list.IsSequence() && !list.IsNull()) refuse(list, "a list of tenants is expected here");
  for (Value entry : list) std::ranges::move(read_tenant(entry), std::back_inserter(scenario.tenants));
}

std::bitset<kBlockKinds> read_blocks(Value value) {
  std::bitset<kBlockKinds> blocks;
  if (!value.IsSequence()) return flag(value) ? ~blocks : blocks;
  for (Value name : value) blocks.set(block(name, text(name)));
  return blocks;
}

ProfilerAbi read_profiler_abi(Value value) {
  return static_cast<ProfilerAbi>(choice(value, {"mainline_v2", "mainline", "dkms", "dkms_0x28", "none"}));
}

std::optional<Nanos> read_suspend_delay(Value value) {
  if (is_word(value, "false")) return std::nullopt;
  return is_word(value, "true") ? kDefaultSuspendDelay : duration(value);
}

YAML::Node load(const std::string& yaml) {
  try {
    return YAML::Load(yaml);
  } catch (const YAML::Exception& error) {
    throw std::runtime_error(fmt::format("line {}: {}", error.mark.line + 1, error.msg));
  }
}

}  // namespace

Scenario parse_scenario(const std::string& yaml) {
  Scenario s;
  read_mapping(
      load(yaml),
      {{"read_index", [&](Value v) { s.read_index_at_launch = choice(v, {"at_completion", "at_launch"}) == 1; }},
       {"clock", [&](Value v) { s.clock = static_cast<ClockStart>(choice(v, {"command", "counting", "manual"})); }},
       {"profiler_ioctl", [&](Value v) { s.profiler_ioctl = read_profiler_abi(v); }},
       {"cp_firmware", [&](Value v) { s.cp_firmware = whole_number(v); }},
       {"gfxoff", [&](Value v) { s.gfxoff_clears_selects = choice(v, {"keeps_selects", "clears_selects"}) == 1; }},
       {"firmware_busy_percent", [&](Value v) { s.firmware_busy_percent = whole_number(v); }},
       {"read_time", [&](Value v) { s.read_time = duration(v); }},
       {"stuck_counters", [&](Value v) { s.stuck_counters = read_blocks(v); }},
       {"topology", [&](Value v) { s.topology_refused = choice(v, {"readable", "refused"}) == 1; }},
       {"mi300_metrics", [&](Value v) { s.newer_mi300_metrics = choice(v, {"1.5", "1.7"}) == 1; }},
       {"event_ages", [&](Value v) { s.event_ages = flag(v); }},
       {"queue_slots", [&](Value v) { s.queue_slots = whole_number(v); }},
       {"process_slots", [&](Value v) { s.process_slots = whole_number(v); }},
       {"runtime_suspend", [&](Value v) { s.suspend_delay = read_suspend_delay(v); }},
       {"idle_watts", [&](Value v) { s.idle_watts = number(v); }},
       {"power_noise", [&](Value v) { s.power_noise = number(v); }},
       {"joules_per_event", [&](Value v) { s.joules_per_event = event_values(v); }},
       {"wave_time", [&](Value v) { s.wave_time = positive_duration(v); }},
       {"absent", [&](Value v) { s.absent = whole_numbers(v); }},
       {"tenants", [&](Value v) { read_tenants(v, s); }}});
  return s;
}

std::vector<TenantSpec> parse_tenant(const std::string& yaml) { return read_tenant(load(yaml)); }

Scenario default_scenario(size_t gpus) {
  std::string yaml = "tenants:\n";
  for (size_t gpu = 0; gpu < gpus; ++gpu) {
    yaml +=
        fmt::format("- {{pod: team-a/trainer-{0}, gpu: {0}, queue: before, vram: 4GiB, rates: {{sq_waves: {1}e5}}}}\n",
                    gpu, 20 + gpu % 7 * 3);
  }
  return parse_scenario(yaml +
                        "- {pod: team-b/server, start: 1s, bursts: {busy: 2s, idle: 1s}, rates: {sq_waves: 5e5}}");
}

}  // namespace emu
