#include <fmt/core.h>

#include "emulator/node/sysfs.h"

namespace emu {
namespace {

constexpr uint32_t kPlatformDevicesPerCard = 7;
constexpr const char* kLevelFile = "power_dpm_force_performance_level";

// The PCI device has a card's first minors. The driver keeps a platform device for each further partition, in any mode.
std::string owner_of_minor(const Card& card, uint32_t offset) {
  if (offset == 0) return folder_of(card);
  return fmt::format("sysfs/devices/platform/amdgpu_xcp_{}", card.index * kPlatformDevicesPerCard + offset - 1);
}

struct Minor {
  std::string name;
  uint32_t number;
};

std::array<Minor, 2> minors_at(const Card& card, uint32_t offset) {
  const uint32_t render = card.first_minor + offset;
  const uint32_t primary = card.devices.front()->card_minor() + offset;
  return {Minor{fmt::format("card{}", primary), primary}, Minor{fmt::format("renderD{}", render), render}};
}

std::array<std::string, 2> links_to(const Minor& minor) {
  return {"sysfs/class/drm/" + minor.name, fmt::format("sysfs/dev/char/{}:{}", wire::kDrmMajor, minor.number)};
}

void publish_minors(FileTree& files, const Card& card, uint32_t offset) {
  const std::string owner = owner_of_minor(card, offset);
  const auto minors = minors_at(card, offset);
  if (offset > 0)
    files.write(owner + "/uevent", fmt::format("MODALIAS=platform:{}\n", owner.substr(owner.rfind('/') + 1)));
  for (const Minor& minor : minors) {
    const std::string folder = fmt::format("{}/drm/{}", owner, minor.name);
    files.write(folder + "/dev", fmt::format("{}:{}\n", wire::kDrmMajor, minor.number));
    files.link(folder + "/device", owner);
  }
  files.write(fmt::format("{}/{}", wire::kDriFolder, minors[1].name), std::string(minors[1].number, '\0'),
              wire::kRenderNodeMode);
  for (const Minor& minor : minors) {
    for (const std::string& link : links_to(minor)) files.link(link, fmt::format("{}/drm/{}", owner, minor.name));
  }
}

void write_identity(const FileTree& files, const std::string& folder, const Card& card) {
  const Board& board = card.board;
  const uint32_t pci_class = board.chip.radeon ? 0x030000 : (board.xccs > 1 ? 0x120000 : 0x038000);
  const auto write = [&](const char* name, const std::string& value) {
    files.write(fmt::format("{}/{}", folder, name), value + "\n");
  };
  write("uevent", fmt::format("DRIVER=amdgpu\nPCI_CLASS={:X}\nPCI_ID=1002:{:04X}\nPCI_SLOT_NAME={}", pci_class,
                              board.device_id, card.address()));
  write("vendor", "0x1002");
  write("device", fmt::format("{:#06x}", board.device_id));
  write("revision", fmt::format("{:#04x}", board.revision));
  write("class", fmt::format("{:#08x}", pci_class));
  write("product_name", fmt::format("{} (emulated)", board.model));
  write("unique_id", fmt::format("{:016x}", card.unique_id()));
  write("vbios_version", "113-EMULATED-000");
  // The part numbers are real ones, since dashboards choose their panels by them.
  if (board.name == "mi210" || board.name == "mi300x") {
    write("product_number", board.name == "mi210" ? "102-D67305-00" : "102-G30211-00");
    write("serial_number", fmt::format("EMULATED{:04}", card.index));
  }
  write("enforce_isolation", "0");
  write(kLevelFile, "auto");
  if (board.xccs == 1) return;
  write("current_compute_partition", card.partitioned() ? "CPX" : "SPX");
  write("available_compute_partition", "SPX, CPX");
  write("current_memory_partition", "NPS1");
}

}  // namespace

std::string folder_of(const Card& card) { return "sysfs/devices/pci0000:00/" + card.address(); }

void publish_card(Node& node, Card& card) {
  node.files.publish(folder_of(card), [&](const std::string& folder) {
    write_identity(node.files, folder, card);
    write_sensors(node.files, folder, card);
  });
  node.files.link("sysfs/bus/pci/devices/" + card.address(), folder_of(card));
  for (uint32_t offset = 0; offset < card.minors(); ++offset) publish_minors(node.files, card, offset);
}

void withdraw_card(Node& node, const Card& card) {
  node.files.remove("sysfs/bus/pci/devices/" + card.address());
  for (uint32_t offset = 0; offset < card.minors(); ++offset) {
    for (const Minor& minor : minors_at(card, offset)) {
      for (const std::string& link : links_to(minor)) node.files.remove(link);
      node.files.remove(fmt::format("{}/{}", wire::kDriFolder, minor.name));
    }
    node.files.remove(owner_of_minor(card, offset));
  }
}

std::string performance_level(const Node& node, const Card& card) {
  return read_line(node.files.root() / folder_of(card) / kLevelFile);
}

void set_performance_level(Node& node, const Card& card, std::string_view level) {
  if (card.present) node.files.write(fmt::format("{}/{}", folder_of(card), kLevelFile), fmt::format("{}\n", level));
}

}  // namespace emu
