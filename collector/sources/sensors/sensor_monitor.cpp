#include "collector/sources/sensors/sensor_monitor.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "collector/sources/sensors/socket_poller.h"

namespace wavemeter::sensors {
namespace {

constexpr Duration kShutdownPatience = std::chrono::milliseconds(500);
// Enough to learn idle power. The sampler keeps every GPU awake for longer than that after a start.
constexpr int kEagerReads = 10;
// Threads that wake at the same moment contend for the kernel's locks.
constexpr Duration kStagger = std::chrono::milliseconds(5);

std::map<std::string, Socket> sockets_of(const std::vector<Device>& devices) {
  std::map<std::string, Socket> sockets;
  for (const Device& device : devices) {
    Socket& socket = sockets[device.gpu];
    socket.gpu = device.gpu;
    socket.apu = device.apu;
    if (socket.sysfs.empty()) socket.sysfs = device.sysfs;
    if (socket.pci_device_id == 0) socket.pci_device_id = device.pci_device_id;
    if (device.partition) socket.partitions = std::max(socket.partitions, *device.partition + 1);
    if (device.partition.value_or(0) == 0 && !device.sysfs.empty()) socket.render_minor = device.render_minor;
  }
  return sockets;
}

}  // namespace

struct SensorMonitor::State {
  mutable std::mutex mutex;
  config::Collectors collectors;
  bool paused = false;
  std::vector<Device> devices;
  std::vector<bool> in_use;  // by DeviceId
  std::map<std::string, SocketPoller> pollers;

  void match_pollers_to_devices() {
    const auto sockets = collectors.sensors ? sockets_of(devices) : std::map<std::string, Socket>();
    std::erase_if(pollers, [&](const auto& poller) {
      const auto socket = sockets.find(poller.first);
      return socket == sockets.end() || socket->second != poller.second.socket();
    });
    for (const auto& [gpu, socket] : sockets) {
      pollers.try_emplace(gpu, socket, paused, collectors.counters ? kEagerReads : 0, kStagger * std::ssize(pollers));
    }
    tell_pollers_of_use();
  }

  void tell_pollers_of_use() {
    for (auto& poller : pollers) {
      poller.second.set_in_use(std::ranges::any_of(devices, [&](const Device& device) {
        return device.id < in_use.size() && in_use[device.id] && device.gpu == poller.first;
      }));
    }
  }
};

SensorMonitor::SensorMonitor(const config::Settings& settings) : state_(std::make_unique<State>()) {
  state_->collectors = settings.collector;
}

SensorMonitor::~SensorMonitor() {
  const TimePoint deadline = Clock::now() + kShutdownPatience;
  for (auto& [gpu, poller] : state_->pollers) {
    poller.stop_within(std::max<Duration>(deadline - Clock::now(), std::chrono::milliseconds(10)));
  }
}

void SensorMonitor::set_devices(const std::vector<Device>& devices) {
  const std::scoped_lock lock(state_->mutex);
  state_->devices = devices;
  state_->match_pollers_to_devices();
}

void SensorMonitor::reconfigure(const config::Settings& settings) {
  const std::scoped_lock lock(state_->mutex);
  state_->collectors = settings.collector;
  state_->match_pollers_to_devices();
}

void SensorMonitor::set_in_use(DeviceId device, bool in_use) {
  const std::scoped_lock lock(state_->mutex);
  if (device >= state_->in_use.size()) state_->in_use.resize(device + 1);
  if (state_->in_use[device] == in_use) return;
  state_->in_use[device] = in_use;
  state_->tell_pollers_of_use();
}

void SensorMonitor::set_paused(bool paused) {
  const std::scoped_lock lock(state_->mutex);
  state_->paused = paused;
  for (auto& [gpu, poller] : state_->pollers) poller.set_paused(paused);
}

void SensorMonitor::drain(std::vector<PowerReading>& out) {
  const std::scoped_lock lock(state_->mutex);
  out.clear();
  for (auto& [gpu, poller] : state_->pollers) poller.append_readings(out);
}

bool SensorMonitor::has_read_all() const {
  const std::scoped_lock lock(state_->mutex);
  return std::ranges::all_of(state_->pollers, [](const auto& poller) { return poller.second.has_tried(); });
}

SensorSnapshot SensorMonitor::snapshot() const {
  const std::scoped_lock lock(state_->mutex);
  SensorSnapshot snapshot;
  for (const auto& [gpu, poller] : state_->pollers) poller.append_to(snapshot);
  if (!state_->collectors.sensors) {
    snapshot.statuses.push_back({.collector = "sensors",
                                 .reason = "disabled",
                                 .detail = "Sensors are turned off.",
                                 .remedy = "Start without --no-collector.sensors."});
  }
  return snapshot;
}

}  // namespace wavemeter::sensors
