#include "emulator/node/truth.h"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "emulator/node/sysfs.h"

namespace emu {
namespace {

using Json = nlohmann::json;

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json cell_truth(const Block& block, const Place& place, const Board& board, uint64_t value) {
  Json cell = {{"value", value}};
  if (!board.rdna()) cell["xcc"] = place.xcc;
  if (block.extent.se > 0) cell["se"] = place.se;
  if (block.extent.sa > 0) cell["sa"] = place.sa;
  if (block.extent.wgp > 0) cell["wgp"] = place.wgp;
  if (block.extent.instance > 0) cell[block.kind == kTa || block.kind == kTcp ? "cu" : "channel"] = place.instance;
  return cell;
}

Json event_truths(const Device& device) {
  Json events = Json::array();
  for (const auto& [event, truth] : device.counters.truth()) {
    Json cells = Json::array();
    uint64_t total = 0;
    for (size_t at = 0; at < truth.cells.size(); ++at) {
      cells.push_back(cell_truth(*truth.block, truth.block->cells[at], device.board(), truth.cells[at]));
      total += truth.cells[at];
    }
    events.push_back({{"block", truth.block->name},
                      {"id", event.id},
                      {"name", text_or_null(truth.name)},
                      {"total", total},
                      {"seconds", seconds(truth.time)},
                      {"actual_total", truth.actual},
                      {"actual_seconds", seconds(truth.actual_time)},
                      {"cells", std::move(cells)}});
  }
  return events;
}

Json device_truth(const Node& node, const Device& device, size_t number) {
  const Submissions& submitted = device.counters.submissions;
  return {{"index", number},
          {"gpu", device.card.address()},
          {"partition", device.partition ? Json(*device.partition) : Json()},
          {"board", device.board().name},
          {"target", device.board().chip.name},
          {"gpu_id", device.gpu_id},
          {"render_minor", device.render_minor},
          {"card", device.card_minor()},
          {"present", device.card.present},
          {"events", event_truths(device)},
          {"starts", submitted.starts},
          {"reads", submitted.reads},
          {"stops", submitted.stops},
          {"dwords", submitted.dwords},
          {"gfxoff_entries", device.engine.sleeps()},
          {"counting", device.counters.counting()},
          {"queues", device.queues},
          {"processes", device.processes},
          {"oversubscribed", node.oversubscribed(device)},
          {"ever_oversubscribed", device.ever_oversubscribed},
          {"busy_seconds", device.engine.totals().busy_seconds}};
}

Json board_truth(const Node& node, Card& card) {
  Json holder;
  if (card.profiler) holder = card.profiler == kOutsider ? getpid() : node.processes.at(*card.profiler)->pid;
  return {{"gpu", card.address()},
          {"joules", card.joules()},
          {"active_joules", card.active_joules()},
          {"idle_watts", card.idle_watts},
          {"profiler_lock", holder},
          {"profiler_locks", card.profiler_locks.taken},
          {"profiler_unlocks", card.profiler_locks.released},
          {"profiler_locks_abandoned", card.profiler_locks.abandoned},
          {"resets", card.resets},
          {"performance_level", text_or_null(performance_level(node, card))},
          {"sensor_reads", card.sensor_reads},
          {"suspended", card.suspended()},
          {"wakeups", card.wakeups}};
}

// Of a tenant's work, or of one of its kernels.
Json totals_of(const Tenant& tenant, const auto& work) {
  Json totals = Json::object();
  if (!tenant.device) return totals;
  const Device& device = *tenant.device;
  const auto add = [&](std::string_view name, EventId event) {
    const EventModel model(event.id, *device.counters.block(event.block), device.board());
    if (model.basis == Basis::kWaves || model.basis == Basis::kBusyCycles)
      totals[std::string(name)] = work.count(model);
  };
  for (const NamedEvent& named : named_events()) {
    if (const auto event = named.on(device.board())) add(named.name, *event);
  }
  for (const EventValue& rate : tenant.spec.rates) add(rate.name, *rate.on(device.board()));
  for (const KernelSpec& kernel : tenant.spec.kernels) {
    for (const EventValue& rate : kernel.rates) add(rate.name, *rate.on(device.board()));
  }
  return totals;
}

Json kernels_of(const Tenant& tenant) {
  Json kernels = Json::object();
  for (size_t at = 0; at < tenant.work->kernels.size(); ++at) {
    const std::string& name = tenant.spec.kernels[at].name;
    const Work::Kernel& kernel = tenant.work->kernels[at];
    if (name.empty()) continue;
    kernels[name] = {{"dispatches", kernel.dispatches},
                     {"waves", kernel.waves},
                     {"active_joules", kernel.joules},
                     {"totals", totals_of(tenant, kernel)}};
  }
  return kernels;
}

Json tenant_truth(const Tenant& tenant) {
  // As the metrics have them.
  constexpr std::array kKinds = {"process", "pod", "process", "service", "slurm", "container"};
  const bool pod = tenant.spec.kind == TenantKind::kPod;
  return {{"name", text_or_null(tenant.spec.name)},
          {"kind", kKinds[static_cast<size_t>(tenant.spec.kind)]},
          {"namespace", text_or_null(pod ? tenant.pod_namespace() : "")},
          {"pod", text_or_null(pod ? tenant.pod_name() : "")},
          {"pod_uid", text_or_null(tenant.pod_uid)},
          {"container", text_or_null(pod ? tenant.spec.container : "")},
          {"container_id", text_or_null(tenant.container_id)},
          {"cgroup", text_or_null(tenant.cgroup)},
          {"pid", tenant.pid > 0 ? Json(tenant.pid) : Json()},
          {"device", tenant.device ? Json(tenant.device_number) : Json()},
          {"done", tenant.done},
          {"busy_seconds", seconds(tenant.work->busy)},
          {"packets", tenant.work->dispatches},
          {"active_joules", tenant.work->joules()},
          {"totals", totals_of(tenant, *tenant.work)},
          {"kernels", kernels_of(tenant)}};
}

size_t gpu_descriptors(const Process& process) {
  const std::string render_node = fmt::format("/{}/renderD", wire::kDriFolder);
  size_t count = 0;
  std::error_code gone;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", process.pid), gone);
  for (; process.alive && entry != std::filesystem::directory_iterator(); entry.increment(gone)) {
    const std::string target = std::filesystem::read_symlink(*entry, gone);
    count += target == wire::kKfdStandIn || target.find(render_node) != std::string::npos ? 1 : 0;
  }
  return count;
}

Json process_truth(const Process& process) {
  const auto bytes = [&](const Gauge& gauge) { return process.alive ? gauge.value : gauge.peak; };
  const auto& saved = process.context_save;
  Json kernels = Json::object();
  for (const auto& [name, ran] : process.kernels)
    kernels[name] = {{"dispatches", ran.dispatches}, {"waves", ran.waves}};
  return {{"pid", process.pid},
          {"comm", process.comm},
          {"tenant", process.tenant != nullptr ? Json(process.tenant->spec.name) : Json()},
          {"alive", process.alive},
          {"kfd", process.alive && process.opened_kfd},
          {"descriptors", gpu_descriptors(process)},
          {"queues", process.queues.size()},
          {"queue_priorities", process.queue_priorities},
          {"scratch_bytes", bytes(process.scratch)},
          {"context_save",
           {{"vram", bytes(saved[kVram])},
            {"gtt", bytes(saved[kGtt])},
            {"userptr", bytes(saved[kUserptr])},
            {"svm", bytes(saved[kSvm])}}},
          {"vram_bytes", bytes(process.allocated[kVram])},
          {"gtt_bytes", bytes(process.allocated[kGtt])},
          {"userptr_bytes", bytes(process.allocated[kUserptr])},
          {"dispatches", process.dispatches},
          {"waves", process.waves},
          {"busy_seconds", seconds(process.busy)},
          {"kernels", std::move(kernels)}};
}

}  // namespace

std::string truth_of(Node& node) {
  Json truth = {{"time", node.time_zero ? Json(seconds(now() - *node.time_zero)) : Json()},
                {"violations", node.violations}};
  for (const char* list : {"boards", "devices", "tenants", "processes"}) truth[list] = Json::array();
  // The boards come first, because they bring their work up to the present.
  for (Card& card : node.cards) truth["boards"].push_back(board_truth(node, card));
  for (const auto& device : node.devices())
    truth["devices"].push_back(device_truth(node, *device, truth["devices"].size()));
  for (const Tenant& tenant : node.tenants) truth["tenants"].push_back(tenant_truth(tenant));
  for (const auto& process : node.gpu_users) truth["processes"].push_back(process_truth(*process));
  return truth.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace emu
