#include "collector/accounting/energy/splitter.h"

#include <algorithm>
#include <map>
#include <set>

#include "collector/accounting/energy/socket_splitter.h"

namespace wavemeter::energy {

struct Splitter::State {
  config::Settings settings;
  std::vector<Device> devices;
  std::set<std::string> second_dies;
  std::vector<Share> shares;
  std::map<std::string, SocketSplitter> sockets;  // kept when a GPU vanishes, in case it returns
  std::vector<SocketSplitter*> socket_of_device;

  SocketSplitter& socket_at(const std::string& gpu) { return sockets.try_emplace(gpu, shares).first->second; }

  SocketSplitter* socket_of(DeviceId device) const {
    return settings.collector.sensors && device < socket_of_device.size() ? socket_of_device[device] : nullptr;
  }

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
      socket_of_device[device.id] = &socket_at(gpu);
    }
    for (auto& [gpu, socket] : sockets) {
      socket.set_devices(members[gpu]);
      socket.reconfigure(settings);
    }
  }
};

Splitter::Splitter(const config::Settings& settings) : state_(std::make_unique<State>()) {
  state_->settings = settings;
}

Splitter::~Splitter() = default;

void Splitter::set_devices(const std::vector<Device>& devices) {
  if (devices == state_->devices) return;
  state_->devices = devices;
  state_->group_devices();
}

void Splitter::reconfigure(const config::Settings& settings) {
  const config::Counters& before = state_->settings.counters;
  const bool other_events = settings.counters.events != before.events || settings.counters.custom != before.custom;
  state_->settings = settings;
  for (auto& [gpu, socket] : state_->sockets) {
    socket.reconfigure(settings);
    if (other_events) socket.forget_events();
  }
}

void Splitter::add_window(const CounterWindow& window, const WindowShares& shares) {
  if (SocketSplitter* socket = state_->socket_of(window.device)) socket->add_window(window, shares);
}

void Splitter::add_reading(const PowerReading& reading) {
  if (reading.second_die && state_->second_dies.insert(reading.gpu).second) state_->group_devices();
  const auto socket = state_->sockets.find(reading.gpu);
  if (socket != state_->sockets.end()) socket->second.add_reading(reading);
}

void Splitter::end_steps() {
  for (auto& [gpu, socket] : state_->sockets) socket.end_step();
}

void Splitter::forget(WorkloadId workload) {
  for (auto& [gpu, socket] : state_->sockets) socket.forget(workload);
}

std::vector<Share>& Splitter::shares() { return state_->shares; }

std::optional<TimePoint> Splitter::split_until(DeviceId device) const {
  const SocketSplitter* socket = state_->socket_of(device);
  return socket != nullptr ? socket->split_until() : std::nullopt;
}

std::vector<SocketEnergy> Splitter::report() const {
  std::vector<SocketEnergy> reports;
  if (!state_->settings.collector.sensors) return reports;
  for (const auto& [gpu, socket] : state_->sockets) {
    if (auto report = socket.report(gpu)) reports.push_back(std::move(*report));
  }
  return reports;
}

std::map<std::string, SocketTotals> Splitter::totals() const {
  std::map<std::string, SocketTotals> totals;
  for (const auto& [gpu, socket] : state_->sockets) totals[gpu] = socket.totals();
  return totals;
}

std::map<std::string, double> Splitter::idle_power() const {
  std::map<std::string, double> watts;
  for (const auto& [gpu, socket] : state_->sockets) {
    if (const auto learned = socket.learned_idle_watts()) watts[gpu] = *learned;
  }
  return watts;
}

void Splitter::restore(const std::map<std::string, SocketTotals>& totals, Duration downtime) {
  for (const auto& [gpu, socket] : totals) {
    state_->socket_at(gpu).restore({socket.energy, socket.unmeasured_seconds + to_seconds(downtime)});
  }
}

void Splitter::restore_idle_power(const std::map<std::string, double>& watts) {
  for (const auto& [gpu, learned] : watts) state_->socket_at(gpu).restore_idle_watts(learned);
}

}  // namespace wavemeter::energy
