#include "emulator/node/node.h"

#include <fmt/core.h>
#include <sys/eventfd.h>

namespace emu {
namespace {

constexpr uint32_t kPartitionProcessSlots = 6;

}  // namespace

Node::Node(const std::filesystem::path& state_dir, const std::vector<Slotted>& slots, Scenario settings)
    : scenario(std::move(settings)), files(state_dir), change_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  uint32_t minor = wire::kFirstRenderMinor;
  for (const Slotted& slot : slots) {
    Card& card = cards.emplace_back(*slot.board, cards.size(), minor, scenario);
    card.partition(slot.partitioned);
    minor += card.minors();
  }
  for (const uint32_t number : scenario.absent) device_numbered(number)->card.present = false;
}

std::vector<std::shared_ptr<Device>> Node::devices() const {
  std::vector<std::shared_ptr<Device>> all;
  for (const Card& card : cards) all.insert(all.end(), card.devices.begin(), card.devices.end());
  return all;
}

std::shared_ptr<Device> Node::device_with(uint32_t Device::* field, uint32_t value) const {
  for (const Card& card : cards) {
    for (const auto& device : card.devices) {
      if (card.present && (*device).*field == value) return device;
    }
  }
  return nullptr;
}

std::shared_ptr<Device> Node::device_numbered(size_t number) const {
  const auto all = devices();
  if (number >= all.size()) {
    throw std::runtime_error(fmt::format("there is no GPU {}; the last is {}", number, all.size() - 1));
  }
  return all[number];
}

uint32_t Node::queue_slots(const Device& device) const {
  return scenario.queue_slots.value_or(device.board().generation().queue_slots);
}

uint32_t Node::process_slots(const Device& device) const {
  return std::max(
      scenario.process_slots.value_or(device.partition ? kPartitionProcessSlots : device.board().process_slots), 1U);
}

bool Node::oversubscribed(const Device& device) const {
  return device.queues > queue_slots(device) || device.processes > process_slots(device);
}

void Node::report_violation(const std::string& message) {
  fputs(fmt::format("wavemeter-emu: violation: {}\n", message).c_str(), stderr);
  violations.push_back(message);
}

void Node::report_failure(const std::string& message) {
  fputs(fmt::format("wavemeter-emu: {}\n", message).c_str(), stderr);
  failed = true;
}

void Node::start_clock() {
  if (time_zero) return;
  time_zero = now();
  announce_change();
}

void Node::announce_change() {
  changed.notify_all();
  eventfd_write(change_fd, 1);
}

}  // namespace emu
