#include "collector/store/carryover_format.h"

#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "collector/model/labels.h"

namespace wavemeter::store {
namespace {

using accounting::Carryover;
using nlohmann::json;

// Many totals have the same cells, so those are written once.
class Layouts {
 public:
  Layouts() = default;
  explicit Layouts(const json& list) {
    for (const json& entry : list) {
      EventLayout layout{.event = entry.at("event")};
      for (const json& cell : entry.at("cells")) cell.get_to(layout.cells.emplace_back().indices);
      read_.push_back(std::make_shared<const EventLayout>(std::move(layout)));
    }
  }

  json write(const EventCounts& counts) {
    const auto [known, is_new] = numbers_.try_emplace({counts.layout->event, counts.layout->cells}, numbers_.size());
    if (is_new) {
      json cells = json::array();
      for (const pm4::Location& cell : counts.layout->cells) cells.push_back(cell.indices);
      written.push_back({{"event", counts.layout->event}, {"cells", std::move(cells)}});
    }
    return {{"layout", known->second}, {"values", counts.values}};
  }

  EventCounts read(const json& entry) const {
    EventCounts counts{read_.at(entry.at("layout").get<size_t>()), entry.at("values").get<std::vector<uint64_t>>()};
    if (counts.values.size() != counts.layout->cells.size())
      throw std::length_error("values and cells differ in number");
    return counts;
  }

  json written = json::array();

 private:
  std::map<std::pair<std::string, std::vector<pm4::Location>>, size_t> numbers_;
  std::vector<EventLayoutPtr> read_;
};

template <typename T>
std::optional<T> if_there(const json& object, const char* key) {
  return object.contains(key) ? std::optional(T(object[key].get<uint64_t>())) : std::nullopt;
}

template <typename SomeIdentity>
auto texts_of(SomeIdentity& identity) {
  auto& labels = identity.labels;
  return std::array{std::pair{"namespace", &labels.pod_namespace},
                    std::pair{"pod", &labels.pod},
                    std::pair{"pod_uid", &labels.pod_uid},
                    std::pair{"container", &labels.container},
                    std::pair{"job_id", &labels.job_id},
                    std::pair{"name", &labels.name},
                    std::pair{"container_id", &identity.container_id},
                    std::pair{"runtime", &identity.runtime},
                    std::pair{"job_user", &identity.owner.user},
                    std::pair{"job_account", &identity.owner.account},
                    std::pair{"job_partition", &identity.owner.partition}};
}

json write(const Usage& usage, Layouts& layouts) {
  json out = {{"device", usage.device}, {"events", json::array()}};
  for (const EventCounts& counts : usage.events) out["events"].push_back(layouts.write(counts));
  for (const Method method : kMethods) {
    out["active_ns"][std::string(name_of(method))] = usage.active.at(static_cast<size_t>(method)).count();
  }
  for (const auto& [event, count] : usage.uncertain) out["uncertain"][event] = count;
  if (usage.waiting) out["waiting_ns"] = usage.waiting->count();
  if (usage.packets) out["packets"] = *usage.packets;
  if (usage.jobs) out["jobs"] = *usage.jobs;
  if (usage.allocated) out["allocated_ns"] = usage.allocated->count();
  if (usage.energy) out.update({{"active_uj", usage.energy->active}, {"idle_uj", usage.energy->idle}});
  if (usage.energy && usage.energy->includes_cpu) out["includes_cpu"] = true;
  return out;
}

Usage read_usage(const json& in, const Layouts& layouts) {
  Usage usage{.device = in.at("device"),
              .waiting = if_there<Duration>(in, "waiting_ns"),
              .packets = if_there<uint64_t>(in, "packets"),
              .jobs = if_there<uint64_t>(in, "jobs"),
              .allocated = if_there<Duration>(in, "allocated_ns")};
  for (const json& counts : in.at("events")) usage.events.push_back(layouts.read(counts));
  for (const auto& [event, count] : in.value("uncertain", std::map<std::string, uint64_t>()))
    usage.uncertain.emplace_back(event, count);
  for (const Method method : kMethods) {
    usage.active.at(static_cast<size_t>(method)) =
        Duration(in.at("active_ns").value(std::string(name_of(method)), int64_t{0}));
  }
  if (in.contains("active_uj")) usage.energy = Energy{in["active_uj"], in.at("idle_uj"), in.contains("includes_cpu")};
  return usage;
}

json write(const Carryover::Workload& workload, Layouts& layouts) {
  const accounting::WorkloadTotals& totals = workload.totals;
  json out = {{"kind", name_of(totals.identity.labels.kind)},
              {"complete", totals.identity.complete},
              {"of_earlier_containers_uj", totals.of_earlier_containers},
              {"of_ended_siblings_uj", totals.of_ended_siblings},
              {"devices", json::array()}};
  for (const auto& [key, text] : texts_of(totals.identity)) out[key] = *text;
  if (workload.finished_for) out["finished_for_ns"] = std::max(*workload.finished_for, Duration::zero()).count();
  for (const Usage& usage : totals.devices) out["devices"].push_back(write(usage, layouts));
  return out;
}

Carryover::Workload read_workload(const json& in, const Layouts& layouts, size_t devices) {
  accounting::WorkloadTotals totals{.of_earlier_containers = in.at("of_earlier_containers_uj"),
                                    .of_ended_siblings = in.at("of_ended_siblings_uj")};
  totals.identity.labels.kind = kind_named(in.at("kind").get<std::string>());
  totals.identity.complete = in.at("complete");
  for (const auto& [key, text] : texts_of(totals.identity)) in.at(key).get_to(*text);
  for (const json& usage : in.at("devices")) {
    totals.devices.push_back(read_usage(usage, layouts));
    if (totals.devices.back().device >= devices)
      throw std::out_of_range("a workload is on a device that is not listed");
  }
  return {std::move(totals), if_there<Duration>(in, "finished_for_ns")};
}

Carryover read(const json& in) {
  const Layouts layouts(in.at("layouts"));
  Carryover carryover;
  for (const json& device : in.at("devices")) {
    accounting::DeviceTotals totals{static_cast<DeviceId>(carryover.devices.size()), device.at("gpu"),
                                    if_there<uint32_t>(device, "partition")};
    for (const json& event : device.at("events")) {
      totals.events.push_back({layouts.read(event), Duration(event.at("counted_ns").get<int64_t>())});
    }
    carryover.devices.push_back(std::move(totals));
  }
  for (const json& workload : in.at("workloads")) {
    carryover.workloads.push_back(read_workload(workload, layouts, carryover.devices.size()));
  }
  for (const json& socket : in.at("sockets")) {
    carryover.sockets[socket.at("gpu")] = {{socket.at("active_uj"), socket.at("idle_uj")},
                                           socket.at("unmeasured_seconds")};
  }
  return carryover;
}

}  // namespace

std::string format_carryover(const Carryover& carryover) {
  Layouts layouts;
  json out = {{"devices", json::array()}, {"workloads", json::array()}, {"sockets", json::array()}};
  std::map<DeviceId, DeviceId> place_of;
  for (const accounting::DeviceTotals& device : carryover.devices) {
    place_of.emplace(device.id, place_of.size());
    json entry = {{"gpu", device.gpu}, {"events", json::array()}};
    if (device.partition) entry["partition"] = *device.partition;
    for (const auto& [counts, counted] : device.events) {
      entry["events"].emplace_back(layouts.write(counts))["counted_ns"] = counted.count();
    }
    out["devices"].push_back(std::move(entry));
  }
  for (Carryover::Workload workload : carryover.workloads) {
    for (Usage& usage : workload.totals.devices) usage.device = place_of.at(usage.device);
    out["workloads"].push_back(write(workload, layouts));
  }
  for (const auto& [gpu, socket] : carryover.sockets) {
    out["sockets"].push_back({{"gpu", gpu},
                              {"active_uj", socket.energy.active},
                              {"idle_uj", socket.energy.idle},
                              {"unmeasured_seconds", socket.unmeasured_seconds}});
  }
  out["layouts"] = std::move(layouts.written);
  return out.dump(-1, ' ', false, json::error_handler_t::replace);
}

Result<Carryover> parse_carryover(std::string_view text) {
  try {
    return read(json::parse(text));
  } catch (const std::exception& error) {
    return fail("the totals of the last run are garbled: {}", error.what());
  }
}

}  // namespace wavemeter::store
