#include "collector/sources/presence/kfd_sysfs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/support/temp_tree.h"

namespace wavemeter::activity {
namespace {

TEST(KfdSysfs, AddsUpTheContextsOfAProcessAndKeepsTheirQueuesApart) {
  const testing::TempTree tree;
  const auto write_context = [&](const std::string& name, const std::string& gpu_of_queue, const std::string& amount) {
    const std::string directory = "class/kfd/kfd/proc/42/" + name;
    tree.write(directory + "/queues/3/gpuid", gpu_of_queue);
    tree.write(directory + "/queues/3/type", "0");
    tree.write(directory + "/vram_7", amount);
    tree.write(directory + "/stats_7/cu_occupancy", amount);
  };
  write_context(".", "7", "1");
  write_context("context_0", "8", "10");
  write_context("context_65534", "9", "100");
  tree.write("class/kfd/kfd/proc/42/context_5/pasid", "0");  // on its way out
  const KfdSysfs kfd(tree.root());

  std::vector<NumberedEntry> queues;
  ASSERT_TRUE(kfd.list_queues(42, queues));
  std::vector<uint32_t> gpus;
  for (const NumberedEntry& entry : queues) {
    EXPECT_EQ(number_in_context(entry.number), 3);
    EXPECT_EQ(find_numbered(queues, entry.number), &entry);
    gpus.push_back(kfd.queue(42, entry.number).value_or(ListedQueue{}).gpu_id);
  }
  EXPECT_THAT(gpus, ::testing::ElementsAre(7, 8, 9));
  EXPECT_EQ(kfd.vram_bytes(42, 7), 111);
  EXPECT_EQ(kfd.cu_occupancy(42, 7), 111);
  EXPECT_EQ(kfd.vram_bytes(42, 8), std::nullopt);
}

}  // namespace
}  // namespace wavemeter::activity
