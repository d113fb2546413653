#include "collector/sources/drm/fdinfo.h"

#include <gtest/gtest.h>

namespace wavemeter::activity {
namespace {

TEST(Fdinfo, ResidentMemoryGoesBeforeItsOlderName) {
  const auto client =
      parse_fdinfo(
          "drm-driver:\tamdgpu\ndrm-client-id:\t7\ndrm-pdev:\t0000:03:00.0\npasid:\t32770\ndrm-total-gtt:\t9 MiB\n"
          "drm-resident-gtt:\t3 MiB\ndrm-memory-vram:\t8 KiB\ndrm-memory-gtt: \t9216 KiB\ndrm-engine-gfx:\t5 ns\n")
          .value();
  EXPECT_EQ(client.id, 7U);
  EXPECT_EQ(client.memory, (Memory{8 << 10, 3 << 20}));
  EXPECT_EQ(client.shaders.time, Duration(5));
  EXPECT_EQ(client.shaders.load, 0);
}

TEST(Fdinfo, OnlyGraphicsAndComputeTimeIsShaderTime) {
  const auto client =
      parse_fdinfo(
          "drm-driver:\tamdgpu\ndrm-client-id:\t7\ndrm-pdev:\t0000:03:00.0\ndrm-engine-gfx:\t1 ns\n"
          "drm-engine-compute:\t2 ns\ndrm-engine-dma:\t4 ns\ndrm-engine-dec:\t8 ns\ndrm-engine-enc:\t16 ns\n"
          "drm-engine-enc_1:\t32 ns\ndrm-engine-jpeg:\t64 ns\ndrm-engine-vpe:\t128 ns\n")
          .value();
  EXPECT_EQ(client.shaders.time, Duration(3));
  EXPECT_EQ(client.side.time, Duration(252));
}

TEST(Fdinfo, OldKernelsNameAClientByItsPasidAndGiveEachRingsLoad) {
  const auto client =
      parse_fdinfo(
          "pos:\t0\npdev:\t0000:04:00.0\npasid:\t32771\nvram mem:\t100 kB\ngtt mem:\t20 kB\ncpu mem:\t3 kB\n"
          "gfx0:\t50.25%\ncompute2:\t10.5%\nenc_10:\t1.0%\n")
          .value();
  EXPECT_EQ(client.pci_address, "0000:04:00.0");
  EXPECT_EQ(client.id, 32771U);
  EXPECT_EQ(client.memory, (Memory{100 << 10, 20 << 10}));
  EXPECT_DOUBLE_EQ(client.shaders.load, 0.603);
  EXPECT_DOUBLE_EQ(client.side.load, 0.01);
}

TEST(Fdinfo, OtherDriversClientsAreNone) {
  EXPECT_FALSE(parse_fdinfo("drm-driver:\ti915\ndrm-client-id:\t7\ndrm-pdev:\t0000:00:02.0\n"));
  EXPECT_FALSE(parse_fdinfo("pdev:\t0000:00:02.0\npasid:\t1\n"));
}

TEST(Memory, KfdAddsOnlyWhatFdinfoCannotHaveSeen) {
  EXPECT_EQ(with_kfd_figure({}, 10, false), (Memory{10, std::nullopt}));
  EXPECT_EQ(with_kfd_figure({}, 10, true), (Memory{std::nullopt, 10}));
  EXPECT_EQ(with_kfd_figure({1, 12}, 10, true), (Memory{1, 12}));
  EXPECT_EQ(with_kfd_figure({2, 8}, 10, false), (Memory{2, 8})) << "evicted from VRAM";
  EXPECT_EQ(with_kfd_figure({1, 2}, 10, true), (Memory{1, 9}));
  EXPECT_EQ(with_kfd_figure({1, 2}, std::nullopt, true), (Memory{1, 2}));
}

}  // namespace
}  // namespace wavemeter::activity
