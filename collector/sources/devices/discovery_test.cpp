#include "collector/sources/devices/discovery.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>

#include "base/files.h"
#include "test/support/shared_files.h"
#include "test/support/temp_tree.h"

namespace wavemeter::devices {
namespace {

using Lines = std::vector<std::string>;

constexpr uint32_t kMi300x = 0x74A1;

// A sysfs tree with one CPU node.
class Node {
 public:
  Node() { tree.write(node_folder(0) + "properties", "cpu_cores_count 64\nsimd_count 0\n"); }

  void add_pci(const std::string& address, uint32_t device_id, uint32_t card, uint32_t minor,
               const std::string& driver = "amdgpu") const {
    tree.write("devices/" + address + "/uevent",
               fmt::format("DRIVER={}\nPCI_ID=1002:{:04X}\nPCI_SLOT_NAME={}\n", driver, device_id, address));
    link_minors(address, card, minor);
  }
  void add_platform(uint32_t number, uint32_t card, uint32_t minor) const {
    const std::string name = fmt::format("amdgpu_xcp_{}", number);
    tree.write("devices/" + name + "/uevent", "MODALIAS=platform:" + name + "\n");
    link_minors(name, card, minor);
  }
  void add_kfd(uint32_t location, uint32_t minor, uint32_t xccs, uint32_t version = 90402,
               uint32_t device_id = kMi300x) {
    const std::string folder = node_folder(++nodes_);
    tree.write(folder + "gpu_id", fmt::format("{}\n", 1000 + minor));
    tree.write(folder + "properties",
               fmt::format("simd_count {}\narray_count {}\nsimd_arrays_per_engine 1\nsimd_per_cu 4\n"
                           "gfx_target_version {}\ndevice_id {}\nlocation_id {}\ndomain 0\ndrm_render_minor {}\n"
                           "num_xcc {}\n",
                           152 * xccs, 4 * xccs, version, device_id, location, minor, xccs));
  }
  // The kernel lists the node and fails the read. File modes do not stop root, but a directory fails as well.
  void add_refused_kfd() { tree.write(node_folder(++nodes_) + "properties/unreadable", ""); }

  // As the driver does it: a PCI device, seven platform devices whatever the mode, and a KFD node per partition.
  void add_mi300x(uint32_t socket, uint32_t bus, uint32_t partitions, uint32_t xccs_each) {
    const uint32_t first = 8 * socket;
    add_pci(fmt::format("0000:{:02x}:00.0", bus), kMi300x, first, 128 + first);
    for (uint32_t i = 1; i < 8; ++i) add_platform(7 * socket + i - 1, first + i, 128 + first + i);
    for (uint32_t i = 0; i < partitions; ++i) add_kfd(bus << 8 | i, 128 + first + i, xccs_each);
  }

  Discovery discover() const { return devices::discover(tree.root()); }

  testing::TempTree tree;

 private:
  static std::string node_folder(uint32_t number) { return fmt::format("class/kfd/kfd/topology/nodes/{}/", number); }

  void link_minors(const std::string& device, uint32_t card, uint32_t minor) const {
    tree.link(fmt::format("class/drm/card{}/device", card), tree.path("devices/" + device));
    tree.link(fmt::format("class/drm/card{}-DP-1/device", card), tree.path("devices/" + device));
    tree.link(fmt::format("class/drm/renderD{}/device", minor), tree.path("devices/" + device));
  }

  uint32_t nodes_ = 0;
};

// "address[/partition] target render-minor CUs plugin-id", with - for what is unknown.
Lines lines_of(const Discovery& discovery) {
  Lines lines;
  for (const Device& device : discovery.devices) {
    const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
    lines.push_back(
        fmt::format("{}{} {} {} {} {}", device.gpu, device.partition ? fmt::format("/{}", *device.partition) : "",
                    or_dash(device.target), device.render_minor ? std::to_string(*device.render_minor) : "-",
                    device.compute ? std::to_string(device.compute->compute_units) : "-", or_dash(device.plugin_id)));
  }
  return lines;
}

TEST(Discovery, JoinsKfdAndDrmByRenderMinorAndNotByOrder) {
  Node node;
  node.add_pci("0000:00:02.0", 0x4680, 0, 128, "i915");
  node.add_pci("0000:03:00.0", 0x7550, 1, 130);
  node.add_pci("0000:0b:00.0", 0x740F, 2, 129);
  node.add_kfd(0x0B00, 129, 1, 90010, 0x740F);
  node.add_kfd(0x0300, 130, 1, 120001, 0x7550);
  node.tree.write("devices/0000:0b:00.0/product_name", "Board of the test\n");
  const Discovery found = node.discover();
  ASSERT_EQ(lines_of(found),
            (Lines{"0000:03:00.0 gfx1201 130 38 0000:03:00.0", "0000:0b:00.0 gfx90a 129 38 0000:0b:00.0"}));
  EXPECT_EQ(found.devices[0].card, 1);
  EXPECT_EQ(found.devices[0].compute->gpu_id, 1130);
  EXPECT_EQ(found.devices[1].model, "Board of the test");
  EXPECT_EQ(found.status.reason, "ok");
}

TEST(Discovery, SocketsMayHaveUnequalPartitions) {
  Node node;
  node.add_mi300x(0, 0x65, 2, 4);
  node.add_mi300x(1, 0x05, 1, 8);
  node.add_mi300x(2, 0x27, 3, 1);
  EXPECT_EQ(lines_of(node.discover()), (Lines{
                                           "0000:05:00.0 gfx942 136 304 0000:05:00.0",
                                           "0000:27:00.0/0 gfx942 144 38 0000:27:00.0",
                                           "0000:27:00.0/1 gfx942 145 38 amdgpu_xcp_14",
                                           "0000:27:00.0/2 gfx942 146 38 amdgpu_xcp_15",
                                           "0000:65:00.0/0 gfx942 128 152 0000:65:00.0",
                                           "0000:65:00.0/1 gfx942 129 152 amdgpu_xcp_0",
                                       }));
}

TEST(Discovery, ARefusedTopologyLeavesWhatDrmKnows) {
  Node node;
  node.add_pci("0000:03:00.0", 0x7550, 8, 136);
  node.add_refused_kfd();
  node.add_mi300x(0, 0x05, 0, 0);
  node.add_refused_kfd();
  const Discovery found = node.discover();
  EXPECT_EQ(found.status.reason, "topology_refused");
  EXPECT_TRUE(found.status.up);
  EXPECT_EQ(lines_of(found),
            (Lines{"0000:03:00.0 gfx1201 136 - 0000:03:00.0", "0000:05:00.0 gfx942 128 - 0000:05:00.0"}));
}

TEST(Discovery, APartitionKeepsItsNumberWhenItsSiblingsAreRefused) {
  for (const uint32_t allowed : {0, 5}) {
    Node node;
    node.add_mi300x(0, 0x05, 0, 0);
    node.tree.write("devices/0000:05:00.0/current_compute_partition", "CPX\n");
    node.add_refused_kfd();
    node.add_kfd(0x0500 | allowed, 128 + allowed, 1);
    const Lines first = {"0000:05:00.0/0 gfx942 128 38 0000:05:00.0"};
    const Lines later = {"0000:05:00.0/0 gfx942 128 - 0000:05:00.0", "0000:05:00.0/5 gfx942 133 38 amdgpu_xcp_4"};
    EXPECT_EQ(lines_of(node.discover()), allowed == 0 ? first : later);
  }
}

TEST(Discovery, APciFunctionIsNotAPartition) {
  Node node;
  node.add_pci("0000:05:02.1", 0x74B5, 0, 128);
  node.add_kfd(0x0511, 128, 8, 90402, 0x74B5);
  const Discovery found = node.discover();
  ASSERT_EQ(lines_of(found), Lines{"0000:05:02.1 gfx942 128 304 0000:05:02.1"});
  EXPECT_TRUE(is_virtual_function(found.devices[0]));
}

TEST(Discovery, SaysWhyThereIsNothingToCount) {
  Node node;
  EXPECT_EQ(node.discover().status.reason, "no_gpu");
  EXPECT_FALSE(node.discover().status.up);
  EXPECT_EQ(discover(node.tree.path("absent")).status.reason, "no_gpu");
  node.add_pci("0000:03:00.0", 0x1234, 0, 128);
  const Discovery found = node.discover();
  EXPECT_EQ(found.status.reason, "no_topology");
  ASSERT_EQ(lines_of(found), Lines{"0000:03:00.0 - 128 - 0000:03:00.0"});
  EXPECT_EQ(found.devices[0].model, "AMD GPU 0x1234");
}

class Captures : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!path_exists(testing::shared_path("captures")))
      GTEST_SKIP() << testing::shared_path("captures") << " is absent";
  }
  static Discovery of(const std::string& machine) { return discover(testing::shared_path("captures/" + machine)); }
};

TEST_F(Captures, EightMi210) {
  const std::map<uint32_t, uint32_t> minors = {{0x03, 130}, {0x26, 131}, {0x43, 129}, {0x63, 128},
                                               {0x83, 134}, {0xA3, 135}, {0xC3, 133}, {0xE3, 132}};
  Lines expected;
  for (const auto& [bus, minor] : minors) {
    expected.push_back(fmt::format("0000:{0:02x}:00.0 gfx90a {1} 104 0000:{0:02x}:00.0", bus, minor));
  }
  const Discovery found = of("mi210-x8");
  ASSERT_EQ(lines_of(found), expected);
  EXPECT_EQ(found.devices[0].model, "AMD Instinct MI210");
  EXPECT_EQ(found.devices[0].compute->shader_engines, 8);
  EXPECT_EQ(found.devices[0].compute->queue_slots, 24);
}

TEST_F(Captures, Mi300InCpxModeHasSevenPartitionsOnItsLastSocket) {
  Lines expected;
  for (const uint32_t bus : {0x05, 0x27, 0x47, 0x65, 0x85, 0xA7, 0xC7, 0xE5}) {
    const std::string address = fmt::format("0000:{:02x}:00.0", bus);
    for (uint32_t partition = 0; partition < (bus == 0xE5 ? 7 : 8); ++partition) {
      expected.push_back(fmt::format("{}/{} gfx942 {} 38 {}", address, partition, 128 + expected.size(),
                                     partition == 0 ? address : "-"));
    }
  }
  const Discovery found = of("mi300-cpx");
  ASSERT_EQ(lines_of(found), expected);
  EXPECT_EQ(found.devices.size(), 63);
  EXPECT_EQ(found.devices[0].unique_id, found.devices[7].unique_id);
  EXPECT_NE(found.devices[7].unique_id, found.devices[8].unique_id);
}

TEST_F(Captures, BoardsWithoutATopology) {
  const std::map<std::string, std::string> boards = {{"rx9070", "0000:03:00.0 gfx1201"},
                                                     {"rx7800xt", "0000:03:00.0 gfx1101"},
                                                     {"strixpoint", "0000:c1:00.0 gfx1150"},
                                                     {"vega56", "0000:0b:00.0 gfx900"}};
  for (const auto& [machine, identity] : boards) {
    const Discovery found = of(machine);
    ASSERT_EQ(found.devices.size(), 1) << machine;
    EXPECT_EQ(found.devices[0].gpu + " " + found.devices[0].target, identity);
    EXPECT_TRUE(path_exists(found.devices[0].sysfs + "/hwmon")) << machine;
  }
}

}  // namespace
}  // namespace wavemeter::devices
