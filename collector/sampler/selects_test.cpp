#include "collector/sampler/selects.h"

#include <gtest/gtest.h>

#include <array>

namespace wavemeter::sampler {
namespace {

using protocol::Selects;

Selects judge(std::array<uint32_t, 3> found) {
  const std::array<std::pair<uint32_t, uint32_t>, 3> ours = {{{0, 0}, {4, 2}, {8, 4}}};
  return judge_selects(ours, std::as_bytes(std::span(found)));
}

TEST(Selects, AreForeignOnlyWhereAnotherEventIsChosen) {
  EXPECT_EQ(judge({0, 2, 0x0F0FF004}), Selects::kOurs);
  EXPECT_EQ(judge({0, 0, 0}), Selects::kCleared);
  EXPECT_EQ(judge({0, 2, 0}), Selects::kCleared) << "only some blocks lost power";
  EXPECT_EQ(judge({0, 0, 5}), Selects::kForeign);
  EXPECT_EQ(judge_selects({}, {}), Selects::kUnread);
}

}  // namespace
}  // namespace wavemeter::sampler
