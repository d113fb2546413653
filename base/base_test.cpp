#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <future>

#include "base/files.h"
#include "base/process_stat.h"
#include "base/text.h"
#include "base/worker.h"
#include "test/support/temp_tree.h"

namespace wavemeter {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

TEST(Text, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(valid_utf8("größe 漢 🙂"), "größe 漢 🙂");
  EXPECT_EQ(valid_utf8("a\xE6\xBC"), "a\uFFFD");      // cut short
  EXPECT_EQ(valid_utf8("\xC0\xAF/"), "\uFFFD/");      // overlong
  EXPECT_EQ(valid_utf8("\xED\xA0\x80/"), "\uFFFD/");  // a surrogate
}

RC_GTEST_PROP(Text, PrintableHasNoControlBytes, (const std::string& bytes)) {
  const std::string shown = printable(bytes);
  RC_ASSERT(valid_utf8(shown) == shown);
  RC_ASSERT(std::ranges::none_of(shown, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; }));
}

TEST(Text, ParsesOnlyWholeNumbers) {
  EXPECT_EQ(parse_integer<int>(" 42\n"), 42);
  EXPECT_EQ(parse_integer<unsigned>("0x7550", 16), 0x7550U);
  for (const char* text : {"", "4 2", "42x", "-1", "256"}) EXPECT_FALSE(parse_integer<uint8_t>(text)) << text;
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const testing::TempTree tree = {{"large", "12345"}};
  EXPECT_EQ(read_file(tree.path("large"), 4).error().code, EFBIG);
  const Error missing = read_file(tree.path("missing")).error();
  EXPECT_EQ(missing.code, ENOENT);
  EXPECT_THAT(missing.message, HasSubstr(tree.path("missing")));
}

TEST(Files, ReplacingLeavesOnlyTheNewFile) {
  const testing::TempTree tree = {{"cache", "old"}};
  ASSERT_TRUE(replace_file(tree.path("cache"), "new"));
  EXPECT_EQ(*read_file(tree.path("cache")), "new");
  EXPECT_EQ(*list_directory(tree.root()), std::vector<std::string>{"cache"});
}

TEST(ProcessStat, TakesANameWithBracketsAndSpaces) {
  const auto stat = parse_process_stat("7 (a) Z (b) Z 2 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0 4242 0 0");
  ASSERT_TRUE(stat);
  EXPECT_EQ(stat->comm, "a) Z (b");
  EXPECT_EQ(stat->parent, 2);
  EXPECT_EQ(stat->start_ticks, 4242U);
  EXPECT_TRUE(stat->kernel_thread && stat->zombie);
  EXPECT_FALSE(parse_process_stat("7 (a) S 2 0 0"));
}

TEST(Worker, LeavesABlockedStepBehind) {
  const auto entered = std::make_shared<std::promise<void>>();
  std::promise<void> release;
  Worker worker("blocked", [entered, released = release.get_future().share()] {
    entered->set_value();
    released.wait();
    return Duration(1h);
  });
  ASSERT_EQ(entered->get_future().wait_for(60s), std::future_status::ready);
  worker.stop_within(1ms);  // would never return if it waited
  release.set_value();
}

}  // namespace
}  // namespace wavemeter
