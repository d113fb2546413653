#include <gtest/gtest.h>

#include "base/files.h"
#include "config/durations.h"
#include "config/event_selection.h"
#include "config/load.h"
#include "config/options.h"
#include "test/support/temp_tree.h"

namespace wavemeter::config {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::testing::IsSubstring;
using Names = std::vector<std::string>;

// The settings as YAML, or the fault: either compares readably.
std::string outcome(const Result<Settings>& settings) {
  return settings ? to_yaml(*settings) : settings.error().message;
}
std::string outcome(std::string_view text) { return outcome(load_text(text, "f.yaml")); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeated(std::string_view text, size_t count) {
  std::string out;
  while (count-- > 0) out += text;
  return out;
}

const std::string kClean = R"(counters:
  events: [sq_waves, gl2c_hit]
  dimensions: [se, sa]
  window: 250ms
workloads:
  dimensions: [se, sa]
  max_series: 5000
collector:
  kepler: true
)";

TEST(File, SetsWhatItNamesAndLeavesTheRest) {
  Settings expected{.config_file = "f.yaml"};
  expected.counters.events = {"sq_waves", "gl2c_hit"};
  expected.counters.dimensions = expected.workloads.dimensions = {pm4::Dimension::kSe, pm4::Dimension::kSa};
  expected.counters.window = 250ms;
  expected.workloads.max_series = 5000;
  expected.collector.kepler = true;
  const Settings settings = load_text(kClean, "f.yaml").value();
  EXPECT_NE(settings.node_name, "");
  expected.node_name = settings.node_name;
  EXPECT_TRUE(settings == expected) << to_yaml(settings);
}

TEST(File, AsPeopleSaveItReadsLikeACleanOne) {
  const std::string crlf = replaced(kClean, "\n", "\r\n");
  for (const std::string& text : {
           "\xEF\xBB\xBF" + kClean,
           crlf,
           "\xEF\xBB\xBF" + crlf,
           replaced(kClean, "\n", "\r"),
           kClean.substr(0, kClean.size() - 1),
           replaced(kClean, "\n", " \t\n\t\n"),
           "# caf\xE9, in Latin-1\n\t# after a tab\n" + kClean,
           "%YAML 1.2\n---\n" + kClean + "...\n",
           kClean + "---\n",
           replaced(kClean, "sq_waves, gl2c_hit", "SQ_WAVES, Tcc_Hit, sq_waves"),
           replaced(kClean, "[sq_waves, gl2c_hit]", "sq_waves, gl2c_hit"),
           replaced(kClean, "[se, sa]", "\n  - SE\n  - sa"),
           replaced(kClean, "5000", "\"5000\""),
           replaced(kClean, "5000", "5e3"),
           replaced(kClean, "5000", "05_000"),
           replaced(kClean, "250ms", "'0.25 s'"),
           replaced(kClean, "true", "\"Yes\""),
           replaced(kClean, "max_series", "max-series"),
           kClean + "  sensors:\nweb:\npath: {}\nlog: ~\n",
           replaced(replaced(kClean, "[se, sa]\n  w", "&d [se, sa]\n  w"), "[se, sa]\n  m", "*d\n  m"),
           "x-base: &base\n  dimensions: [se, sa]\n" + replaced(kClean, "dimensions: [se, sa]", "<<: *base"),
           "x-a: &a {max_series: 1, retain: 10m}\nx-b: &b {retain: 1h}\n" +
               replaced(kClean, "workloads:\n", "workloads:\n  <<: [*a, *b]\n"),
           "{\n\t\"counters\": {\"events\": [\"sq_waves\", \"gl2c_hit\"], \"dimensions\": [\"se\", \"sa\"],\n"
           "\t\t\"window\": \"250ms\"},\n\t\"workloads\": {\"dimensions\": [\"se\", \"sa\"], \"max_series\": 5000.0},\n"
           "\t\"collector\": {\"kepler\": true}\n}\n"s,
       }) {
    EXPECT_EQ(outcome(text), outcome(kClean)) << printable(text);
  }
}

TEST(File, KeepsTextOutsideAscii) {
  const std::string file = "\uFEFFnode: {name: n\u00F6de-\U0001F30A}";
  EXPECT_EQ(load_text(file, "f.yaml").value().node_name, "n\u00F6de-\U0001F30A");
}

TEST(File, EmptyGivesTheDefaultsAndSoDoesTheExample) {
  const std::string example = read_file("config/wavemeter.yaml").value();
  for (const std::string& text : {""s, "\n\n"s, "# nothing\n"s, "---\n"s, "{}"s, "\xEF\xBB\xBF"s, example}) {
    EXPECT_EQ(outcome(text), outcome(load({}))) << printable(text);
  }
}

struct Fault {
  std::string text;
  const char* place;
  const char* cause;
  const char* fix;
};

void expect_faults(const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    const std::string message = outcome(fault.text);
    EXPECT_TRUE(message.starts_with("f.yaml:"s + fault.place)) << message.substr(0, 200) << "\nnot at " << fault.place;
    EXPECT_PRED_FORMAT2(IsSubstring, fault.cause, message);
    EXPECT_PRED_FORMAT2(IsSubstring, fault.fix, message);
  }
}

TEST(Faults, InTheYamlGiveFileLineCauseAndFix) {
  expect_faults({
      {"counters:\n  windw: 1s\n", "2:3:", "unknown key \"windw\"", "did you mean window?"},
      {"\r\nworkload:\r\n  retain: 1m\r\n", "2:1:", "unknown key \"workload\"", "did you mean workloads?"},
      {"counters:\nwindow: 1s\n", "2:1:", "unknown key \"window\"", "indented under \"counters:\""},
      {"log.level: info\n", "1:1:", "unknown key", "write \"level:\" indented under \"log:\""},
      {"counters:\n  workloads: {}\n", "2:3:", "unknown key", "remove the indentation"},
      {"log:\n  level: info\n  level: warn\n", "3:3:", "repeated (first on line 2)", "keep one"},
      {"log: {}\nweb: {}\nlog: {}\n", "3:1:", "repeated (first on line 1)", "merge the two"},
      {"counters:\n  idle_stop: 1m\n  idle-stop: 2m\n", "3:3:", "repeated", "keep one"},
      {"```yaml\nlog: {}\n```\n", "1:1:", "no YAML starts with", "remove a line such as ```"},
      {"\xFF\xFEl\0o\0g\0:\0"s, " ", "as UTF-16 does", "save the file as UTF-8"},
      {"log: {}\n\x1A", "2:1:", "control character \\x1a", "remove it"},
      {"counters:\n\twindow: 1s\n", "2:1:", "a tab", "spaces"},
      {"counters:\n\u00A0 window: 1s\n", "2:1:", "no-break space", "plain space"},
      {"log: {}\n---\nweb: {}\n", "2:1:", "a second YAML document", "keep one"},
      {"node:\n  name: \"a\nlog:\n  level: info\n", "4:", "quote is not closed", "add the closing quote"},
      {"node:\n  name: \u201Ca\u201D\n", "2:9:", "typographic quotes", "replace them"},
      {"node:\n  name: caf\xE9\n", "2:9:", "not UTF-8", "save the file as UTF-8"},
      {"counters:\n  events: [sq_waves\n", "2:11:", "[ is not closed", "add the ]"},
      {"counters:\n  window:1s\n", "2:3:", "found \"window:1s\"", "a space after the colon"},
      {"counters:\n  events: *mine\n", "2:11:", "no anchor", "define &NAME"},
      {"counters:\n  <<: 3\n", "2:7:", "only a map can be merged", "<<: *NAME"},
      {"node:\n  name: !secret a\n", "2:9:", "tag", "write the value itself"},
      {"node:\n  name: {{ host }}\n", "2:", "a key must be a word", "template"},
  });
}

TEST(Faults, InAValueGiveFileLineCauseAndFix) {
  const std::string custom = "counters:\n  custom:\n  - ";
  expect_faults({
      {"counters:\n  window: 100\n", "2:11:", "has no unit", "write 100ms"},
      {"workloads:\n  retain: \"600\"\n", "2:11:", "has no unit", "600s"},
      {"counters:\n  window: 0,5s\n", "2:11:", "is not a duration", "such as 100ms"},
      {"counters:\n  window: 1ms\n", "2:11:", "out of range", "use 5ms to 10m, or auto"},
      {"counters:\n  events:\n  - sq_waves\n  - sq_wavs\n", "4:5:", "unknown event \"sq_wavs\"",
       "did you mean sq_waves"},
      {"counters:\n  events: []\n", "2:11:", "empty", "collector.counters"},
      {"counters:\n  dimensions: [se, simd]\n", "2:20:", "found \"simd\"", "xcc, se, sa, wgp, cu or channel"},
      {"counters:\n  duty_cycle: {count_for: 1s}\n", "2:15:", "rest_for is missing", "rest_for: 50s"},
      {"workloads:\n  max_series: -1\n", "2:15:", "found \"-1\"", "from 1 to"},
      {"workloads:\n  max_series: 100,000\n", "2:15:", "found \"100,000\"", "whole number"},
      {"workloads:\n  max_series: 100.000\n", "2:15:", "could mean 100 or 100000", "without the point"},
      {"collector:\n  ebpf: maybe\n", "2:9:", "found \"maybe\"", "true or false"},
      {"web:\n  listen_address: 9420\n", "2:19:", "does not end in a port", "\":9420\""},
      {"dme:\n  prefix: amd-\n", "2:11:", "metric's name", "such as amd_"},
      {"path:\n  sysfs: ''\n", "2:10:", "empty", "leave the setting out"},
      {custom + "{name: a, block: SQ}", "3:5:", "id is missing", "id: 4"},
      {custom + "{name: a, block: GRBM, id: 64}", "3:5:", "does not fit GRBM", "0 to 63"},
      {custom + "{name: a, block: TCC, id: 1, targets: [gfx1201]}", "3:5:", "no block TCC", "GL2C"},
      {custom + "{name: a b, block: SQ, id: 1}", "3:12:", "metric's name", "letters, digits or _"},
      {custom + "{name: energy_joules, block: SQ, id: 1}", "3:12:", "another metric", "my_energy_joules"},
      {custom + "{name: a, block: SQ, id: 1}\n  - {name: A, block: SQ, id: 2}", "4:5:", "defined twice", "remove one"},
  });
}

TEST(Faults, PastALimitAreRefusedWithoutExpanding) {
  std::string bomb = "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n";
  for (int i = 1; i < 12; ++i)
    bomb += fmt::format("x-{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{}, ", i - 1), 9));
  expect_faults({
      {repeated("#", yaml::kMaxFileBytes + 1), " ", "limit of 128 KiB", "the right file"},
      {"x-a: " + repeated("[", 16) + "a" + repeated("]", 16), "1:", "limit of 16 levels", "flatten"},
      {repeated("[", 100'000), "1:", "limit of 16 levels", "flatten"},
      {bomb, "5:", "limit of 20000 values", "use fewer"},
      {"x-a: &a " + repeated("a", 60'000) + "\nx-b: [" + repeated("*a, ", 20) + "]", "2:", "1024 KiB", "use fewer"},
      {"x-a: &a [*a]", "1:", "inside its own anchor", "remove it"},
      {",", "1:", "stray text", "remove it"},
  });
  EXPECT_EQ(outcome(repeated("#", yaml::kMaxFileBytes)), outcome(""));
  EXPECT_EQ(outcome("x-a: " + repeated("[", 15) + "a" + repeated("]", 15)), outcome(""));
}

TEST(Faults, OfAPathThatIsNoFileNameIt) {
  const testing::TempTree tree;
  const auto at = [](const std::string& path) { return outcome(load({.flags = {{"config.file", {path}}}})); };
  EXPECT_EQ(at(tree.path("absent")), tree.path("absent") + ": No such file or directory");
  EXPECT_EQ(at(tree.root()), tree.root() + ": Is a directory");
  EXPECT_PRED_FORMAT2(IsSubstring, "limit of 128 KiB", at("/dev/zero"));
}

TEST(Sources, AFlagBeatsAVariableWhichBeatsTheFile) {
  const testing::TempTree tree = {{"f.yaml", "path: {sysfs: /file, procfs: /file, state: /file}"}};
  const Settings settings = load({.flags = {{"path.sysfs", {"/first", "/flag"}}, {"web.listen-address", {":1", ":2"}}},
                                  .environment = {{"WAVEMETER_CONFIG_FILE", tree.path("f.yaml")},
                                                  {"WAVEMETER_PATH_SYSFS", "/variable"},
                                                  {"WAVEMETER_PATH_PROCFS", "/variable"},
                                                  {"WAVEMETER_PATH_STATE", ""}}})
                                .value();
  EXPECT_EQ((Names{settings.path.sysfs, settings.path.procfs, settings.path.state}),
            (Names{"/flag", "/variable", "/file"}));
  EXPECT_EQ(settings.web.listen_addresses, (Names{":1", ":2"}));
}

TEST(Sources, AnImagesDefaultAddressGivesWayToTheFile) {
  const Sources image = {.environment = {{"WAVEMETER_DEFAULT_LISTEN_ADDRESS", ":1"}}};
  EXPECT_EQ(load_text("", "f.yaml").value().web.listen_addresses, Names{"localhost:9420"});
  EXPECT_EQ(load_text("log: {level: warn}", "f.yaml", image).value().web.listen_addresses, Names{":1"});
  EXPECT_EQ(load_text("web: {listen_address: '127.0.0.1:2'}", "f.yaml", image).value().web.listen_addresses,
            Names{"127.0.0.1:2"});
}

TEST(Sources, AFaultNamesItsFlagOrVariableAndIsNotHiddenByAnOverride) {
  const Sources flag = {.flags = {{"counters.window", {"1s"}}}};
  EXPECT_TRUE(outcome(load({.flags = {{"counters.window", {"5"}}}})).starts_with("--counters.window: "));
  EXPECT_TRUE(outcome(load({.environment = {{"WAVEMETER_LOG_LEVEL", "loud"}}})).starts_with("WAVEMETER_LOG_LEVEL: "));
  EXPECT_TRUE(outcome(load_text("counters: {window: 5}", "f.yaml", flag)).starts_with("f.yaml:1:20: "));
}

TEST(Settings, PrintedAsYamlLoadBackTheSame) {
  const auto settings = load_text(R"(
    counters: {window: 1.5s, idle_stop: off, duty_cycle: 10s/1m30s, power_state: PEAK, dimensions: none,
               custom: [{name: Mine, block: sq, id: 0x10, targets: gfx1201}]}
    energy: {idle_watts: 41.5}
    web: {listen_address: ["[::1]:1", "127.0.0.1:2"]}
    node: {name: "a \"b\" \\ #c\n\e"}
  )",
                                  "f.yaml");
  ASSERT_TRUE(settings) << outcome(settings);
  EXPECT_TRUE(settings->counters.duty_cycle == (DutyCycle{10s, 90s}));
  EXPECT_TRUE(load_text(to_yaml(*settings), "f.yaml").value() == *settings) << to_yaml(*settings);
}

TEST(Durations, TakeSeveralUnits) {
  EXPECT_TRUE(parse_duration("1h30m").value() == 90min);
  EXPECT_TRUE(parse_duration("2 min").value() == 120s);
  EXPECT_TRUE(parse_duration("0").value() == 0s);
  for (const char* text : {"", "s", "-1s", "1x", "1h30", "1..5s", "999999999999d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

// "name=block:id" for each event, then "-name" for each that was skipped.
Names selected(std::string_view text, std::string_view target) {
  const auto selection = select_events(load_text(text, "f.yaml").value().counters, *pm4::find_target(target));
  Names names;
  for (const pm4::Event& event : selection.events) {
    names.push_back(fmt::format("{}={}:{}", event.name, event.block, event.id));
  }
  for (const std::string& name : selection.skipped) names.push_back("-" + name);
  return names;
}

TEST(Events, ThatAGpuLacksAreSkippedThereAndReported) {
  const std::string text = "counters: {events: [cpc_busy, gl2c_hit, matrix]}";
  EXPECT_EQ(selected(text, "gfx906"), (Names{"gl2c_hit=TCC:20", "-cpc_busy", "-matrix"}));
  EXPECT_EQ(selected(text, "gfx942").front(), "cpc_busy=CPC:25");
}

TEST(Events, CustomOnesAddAndCorrect) {
  const std::string custom =
      "counters:\n  custom:\n  - {name: SQ_WAVES, block: SQ, id: 9, targets: [gfx1201]}\n"
      "  - {name: mine, block: GL2C, id: 7}\n";
  const std::string text = custom + "  events: [minimal, mine, sq_waves]\n";
  EXPECT_EQ(selected(text, "gfx1201"),
            (Names{"grbm_count=GRBM:0", "grbm_busy=GRBM:2", "sq_waves=SQ:9", "sq_busy_cycles=SQ:3", "mine=GL2C:7"}));
  EXPECT_EQ(selected(text, "gfx90a"),
            (Names{"grbm_count=GRBM:0", "grbm_busy=GRBM:2", "sq_waves=SQ:4", "sq_busy_cycles=SQ:3", "-mine"}));
  EXPECT_EQ(load_text(custom, "f.yaml").value().counters.events, (Names{"default", "mine"}));
}

}  // namespace
}  // namespace wavemeter::config
