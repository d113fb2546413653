#include "collector/health/examiner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "collector/health/reasons.h"

namespace wavemeter::health {
namespace {

using namespace std::chrono_literals;
using sensors::Quantity;
using sensors::Sample;
using sensors::SocketSensors;

// reasons.h states these to the user.
constexpr double kMostRetiredPages = 100;
constexpr Duration kResetMemory = 30min;
constexpr Duration kHeatMemory = 5min;
constexpr double kMostHotSeconds = 30;

constexpr Duration kHeatMarkPeriod = 10s;
// An idle GPU may narrow its link to save power, and the width that sysfs told can be 10 s old.
constexpr double kLoaded = 0.5;
constexpr Duration kLinkPatience = 12s;

std::string listed(std::string_view lead, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("{}: {}.", lead, fmt::join(items, ", "));
}

bool answers(const sensors::SensorSnapshot& sensors, const std::string& gpu) {
  return std::ranges::any_of(sensors.statuses, [&](const SourceStatus& status) {
    return status.collector == "sensors" && status.gpu == gpu && status.up;
  });
}

}  // namespace

// An empty finding ends the reason.
void Examiner::Patient::note(Reason reason, std::string finding) {
  if (finding.empty()) {
    health.findings.erase(reason);
  } else {
    health.findings[reason] = std::move(finding);
  }
}

void Examiner::Patient::check_memory(const SocketSensors& socket) {
  std::vector<std::string> errors;
  std::vector<std::string> pages;
  for (const auto& [quantity, name, detail, count] : socket.samples) {
    if (quantity == Quantity::kEccErrors && detail == "uncorrectable" && count > 0) {
      errors.push_back(fmt::format("{} in {}", count, name));
    }
    if (quantity == Quantity::kRetiredPages && count > (name == "retired" ? kMostRetiredPages : 0)) {
      pages.push_back(fmt::format("{} {}", count, name));
    }
  }
  if (socket.value(Quantity::kEccErrors)) note(Reason::kUncorrectableEcc, listed("Errors", errors));
  if (socket.value(Quantity::kRetiredPages)) note(Reason::kRetiredPages, listed("Pages", pages));
}

void Examiner::Patient::check_resets(const SocketSensors& socket, TimePoint now) {
  // The first count may be of any age.
  if (const auto count = socket.value(Quantity::kResets);
      count && std::exchange(resets, count).value_or(*count) < *count) {
    last_reset = now;
    note(Reason::kReset, fmt::format("Resets so far: {}.", *count));
  }
  if (now - last_reset > kResetMemory) note(Reason::kReset, "");
}

void Examiner::Patient::check_links(const SocketSensors& socket, TimePoint now) {
  const auto lanes = socket.value(Quantity::kPcieLanes);
  const auto of_board = socket.value(Quantity::kPcieMaxLanes);
  if (lanes && of_board) {
    const double possible = std::min(*of_board, socket.value(Quantity::kPcieSlotLanes).value_or(*of_board));
    if (*lanes >= possible) note(Reason::kPcieDegraded, "");
    if (*lanes >= possible || socket.value(Quantity::kBusy) < kLoaded) {
      narrow_since.reset();
    } else if (!narrow_since) {
      narrow_since = now;
    } else if (now - *narrow_since >= kLinkPatience) {
      note(Reason::kPcieDegraded, fmt::format("It has {} of {} lanes.", *lanes, possible));
    }
  }

  // A link that leads nowhere is always down.
  std::vector<std::string> lost;
  for (const Sample& sample : socket.samples) {
    if (sample.quantity != Quantity::kXgmiLinkUp) continue;
    if (sample.value == 1) links_once_up.insert(sample.name);
    if (sample.value == 0 && links_once_up.contains(sample.name)) lost.push_back(sample.name);
  }
  if (socket.value(Quantity::kXgmiLinkUp)) note(Reason::kXgmiDown, listed("Links that are down", lost));
}

void Examiner::Patient::check_heat(const SocketSensors& socket, TimePoint now) {
  std::vector<std::string> causes;
  for (const auto& [quantity, cause, detail, seconds] : socket.samples) {
    if (quantity != Quantity::kThrottledSeconds || !(cause.starts_with("thermal_") || cause == "prochot")) continue;
    auto& marks = throttled[cause];
    while (!marks.empty() && (now - marks.front().first > kHeatMemory || marks.back().second > seconds))
      marks.pop_front();
    if (marks.empty() || now - marks.back().first >= kHeatMarkPeriod) marks.emplace_back(now, seconds);
    if (seconds - marks.front().second > kMostHotSeconds) causes.push_back(cause);
  }
  if (health.sensors_answer) note(Reason::kThrottling, listed("Cause", causes));
}

std::vector<GpuHealth> Examiner::examine(const std::vector<Device>& devices, const sensors::SensorSnapshot& sensors,
                                         TimePoint now) {
  std::map<std::string, std::vector<Device>> present;
  for (const Device& device : devices) {
    present[device.gpu].push_back(device);
    patients_[device.gpu].health.gpu = device.gpu;
  }
  const SocketSensors silent;
  std::vector<GpuHealth> all;
  for (auto& [gpu, patient] : patients_) {
    const bool is_present = present.contains(gpu);
    if (is_present) patient.health.devices = std::move(present[gpu]);
    patient.note(Reason::kGone, is_present ? "" : "The driver no longer lists it.");
    patient.health.sensors_answer = answers(sensors, gpu);
    const SocketSensors* const found = sensors.find(gpu);
    const SocketSensors& socket = found != nullptr ? *found : silent;
    patient.check_memory(socket);
    patient.check_resets(socket, now);
    patient.check_links(socket, now);
    patient.check_heat(socket, now);
    all.push_back(patient.health);
  }
  return all;
}

}  // namespace wavemeter::health
