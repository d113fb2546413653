#include "collector/energy/energy_ledger.h"

#include <algorithm>
#include <map>
#include <set>

#include "collector/energy/pod_totals.h"
#include "collector/energy/socket_account.h"

namespace wavemeter::energy {

struct EnergyLedger::State {
  config::Settings settings;
  std::vector<Device> devices;
  std::set<std::string> second_dies;
  TenantTotals totals;
  PodTotals pods;
  std::map<std::string, SocketAccount> sockets;  // kept when a GPU vanishes, in case it returns
  std::vector<SocketAccount*> socket_of_device;

  // The GPU whose sensor covers `device`. The first die of an MI250 comes just before the second in PCI order.
  const std::string& metered_by(const Device& device) const {
    if (!second_dies.contains(device.gpu)) return device.gpu;
    const Device* before = nullptr;
    for (const Device& other : devices) {
      if (other.gpu < device.gpu && (before == nullptr || other.gpu > before->gpu)) before = &other;
    }
    const bool paired =
        before != nullptr && before->pci_device_id == device.pci_device_id && !second_dies.contains(before->gpu);
    return paired ? before->gpu : device.gpu;
  }

  void group_devices() {
    std::map<std::string, std::vector<const Device*>> members;
    socket_of_device.clear();
    for (const Device& device : devices) {
      const std::string& gpu = metered_by(device);
      members[gpu].push_back(&device);
      socket_of_device.resize(std::max<size_t>(socket_of_device.size(), device.id + size_t{1}));
      socket_of_device[device.id] = &sockets.try_emplace(gpu, totals).first->second;
    }
    for (auto& [gpu, socket] : sockets) {
      socket.set_devices(members[gpu]);
      socket.set_idle_watts(settings.energy.idle_watts);
    }
  }

  // Hands the workload's totals to `into`, or drops them. Returns their active part.
  Microjoules rename(WorkloadId from, WorkloadId into) {
    for (auto& [gpu, socket] : sockets) socket.rename(from, into);
    Microjoules active = 0;
    auto entry = totals.lower_bound({from, 0});
    while (entry != totals.end() && entry->first.workload == from) {
      active += entry->second.active;
      if (into != kForgotten) totals[{into, entry->first.device}] += entry->second;
      entry = totals.erase(entry);
    }
    return active;
  }
};

EnergyLedger::EnergyLedger(const config::Settings& settings) : state_(std::make_unique<State>()) {
  state_->settings = settings;
}

EnergyLedger::~EnergyLedger() = default;

void EnergyLedger::set_devices(const std::vector<Device>& devices) {
  if (devices == state_->devices) return;
  state_->devices = devices;
  state_->group_devices();
}

void EnergyLedger::reconfigure(const config::Settings& settings) {
  const config::Counters& before = state_->settings.counters;
  const bool other_events = settings.counters.events != before.events || settings.counters.custom != before.custom;
  state_->settings = settings;
  for (auto& [gpu, socket] : state_->sockets) {
    socket.set_idle_watts(settings.energy.idle_watts);
    if (other_events) socket.forget_events();
  }
}

void EnergyLedger::add_window(const CounterWindow& window, const WindowShares& shares) {
  if (!state_->settings.collector.sensors || window.device >= state_->socket_of_device.size()) return;
  if (SocketAccount* socket = state_->socket_of_device[window.device]) socket->add_window(window, shares);
}

void EnergyLedger::add_reading(const sensors::PowerReading& reading) {
  if (reading.second_die && state_->second_dies.insert(reading.gpu).second) state_->group_devices();
  const auto socket = state_->sockets.find(reading.gpu);
  if (socket != state_->sockets.end()) socket->second.add_reading(reading);
}

void EnergyLedger::merge(WorkloadMerge merge) {
  if (merge.from == merge.into) return;
  state_->rename(merge.from, merge.into);
  state_->pods.remove(merge.from, 0);
}

void EnergyLedger::forget(WorkloadId workload) { state_->pods.remove(workload, state_->rename(workload, kForgotten)); }

void EnergyLedger::learn_pods(const workloads::RegistrySnapshot& registry) { state_->pods.learn(registry); }

EnergySnapshot EnergyLedger::snapshot() const {
  EnergySnapshot snapshot;
  if (!state_->settings.collector.sensors) return snapshot;
  std::map<Tenant, double> watts;
  for (const auto& [gpu, socket] : state_->sockets) {
    std::optional<SocketEnergy> report = socket.report(gpu);
    if (!report) continue;
    snapshot.sockets.push_back(std::move(*report));
    for (const SocketAccount::Share& share : socket.latest_shares()) {
      watts[share.tenant] += to_joules(share.energy.active) / socket.latest_seconds();
    }
  }
  snapshot.workloads.reserve(state_->totals.size());
  for (const auto& [tenant, energy] : state_->totals) {
    const auto latest = watts.find(tenant);
    snapshot.workloads.push_back({tenant.device, tenant.workload, energy, latest != watts.end() ? latest->second : 0});
  }
  snapshot.pods = state_->pods.sum(snapshot.workloads);
  return snapshot;
}

}  // namespace wavemeter::energy
