#include "exporter/cli/doctor/selftest/code_objects.h"

#include <gtest/gtest.h>

#include "pm4/targets.h"

namespace wavemeter::selftest {
namespace {

TEST(CodeObjects, EveryTargetHasItsOwn) {
  for (const pm4::Target& target : pm4::targets()) {
    const auto bytes = code_object_for(target.name);
    const std::string text(bytes.begin(), bytes.end());
    EXPECT_TRUE(text.starts_with("\177ELF")) << target.name;
    EXPECT_NE(text.find("amdgcn-amd-amdhsa--" + std::string(target.name)), std::string::npos) << target.name;
  }
  EXPECT_TRUE(code_object_for("gfx1010").empty());
}

}  // namespace
}  // namespace wavemeter::selftest
