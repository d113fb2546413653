// The encoder and its tables, against AMD's streams and the tables taken from AMD's builder.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "pm4/aql.h"
#include "pm4/dimension_names.h"
#include "pm4/opcodes.h"
#include "pm4/operations.h"
#include "pm4/packets.h"
#include "pm4/program.h"
#include "pm4/register_names.h"
#include "pm4/registers.h"
#include "test/support/shared_files.h"

namespace wavemeter::pm4 {
namespace {

using Dwords = std::vector<uint32_t>;
using Row = std::map<std::string, std::string>;
using testing::shared_path;

constexpr uint64_t kResultAddress = 0x2A5500100000;

uint32_t decimal(std::string_view text) { return parse_integer<uint32_t>(text).value(); }
uint32_t hex(std::string_view text) { return parse_integer<uint32_t>(text, 16).value(); }

uint64_t digest_of(const Dwords& stream) {
  uint64_t digest = 0xCBF29CE484222325;
  for (const uint32_t dword : stream) {
    for (unsigned shift = 0; shift < 32; shift += 8) digest = (digest ^ (dword >> shift & 0xFF)) * 0x100000001B3;
  }
  return digest;
}

std::array<Dwords, 3> streams_of(const Program& program) { return {program.start, program.read, program.stop}; }

struct DigestCase {
  const Target* target = nullptr;
  Topology topology;
  uint32_t result_bytes = 0;
  std::array<uint64_t, 3> digests{};
  std::vector<Event> events;

  Program build() const { return build_program(*target, topology, events, kResultAddress).value(); }
};

std::map<std::string, DigestCase> digest_cases() {
  const std::string text = read_file("pm4/testdata/stream_digests.txt").value();
  std::map<std::string, DigestCase> cases;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    const auto words = split(line, ' ');
    DigestCase& each = cases[std::string(words[0])];
    each.target = find_target(words[1]);
    each.topology = {decimal(words[2]), decimal(words[3]), decimal(words[4]), decimal(words[5])};
    each.result_bytes = decimal(words[6]);
    for (size_t i = 0; i < 3; ++i) each.digests[i] = parse_integer<uint64_t>(words[7 + i], 16).value();
    for (const auto name : split(words[10], ',')) each.events.push_back(find_event(*each.target, name).value());
  }
  return cases;
}

TEST(AmdStreams, HaveTheCommittedDigests) {
  const auto cases = digest_cases();
  std::set<std::string_view> covered;
  for (const auto& [name, each] : cases) {
    const Program program = each.build();
    const auto streams = streams_of(program);
    for (size_t i = 0; i < 3; ++i) EXPECT_EQ(digest_of(streams[i]), each.digests[i]) << name << ", stream " << i;
    EXPECT_EQ(program.result_bytes, each.result_bytes) << name;
    covered.insert(each.target->event_column);
  }
  for (const Target& target : targets()) EXPECT_TRUE(covered.contains(target.event_column)) << target.name;
}

// "name=value" words.
Row fields_of(std::span<const std::string_view> words, char separator = '=') {
  Row fields;
  for (const std::string_view word : words) {
    if (const auto halves = split(word, separator); halves.size() == 2) fields[std::string(halves[0])] = halves[1];
  }
  return fields;
}

struct Golden {
  std::array<Dwords, 3> streams;
  std::array<Dwords, 3> aql;
  std::vector<std::pair<std::string, Row>> layout;  // an event's cells on one XCC
};

constexpr std::array kFolders = {"pm4", "pm4/rdna"};

// By name, without the ending.
std::map<std::string, std::string> golden_paths() {
  std::map<std::string, std::string> paths;
  for (const char* folder : kFolders) {
    const std::string goldens = shared_path(fmt::format("{}/golden/", folder));
    const auto files = list_directory(goldens).value();
    for (const std::string& file : files) paths[file.substr(0, file.rfind('.'))] = goldens + file;
  }
  return paths;
}

Golden read_golden(const std::string& name) {
  const std::string text = read_file(golden_paths().at(name)).value();
  Golden golden;
  size_t phases = 0;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (line.starts_with("xcc=")) golden.layout.emplace_back(words[1], fields_of(words));
    if (line.starts_with('[') && line != "[LAYOUT]") ++phases;
    if (phases == 0 || line.starts_with('[')) continue;
    Dwords& out = (words[0] == "aql" ? golden.aql : golden.streams).at(phases - 1);
    for (const auto word : split(line.substr(line.find('|') + 1), ' ')) out.push_back(hex(word));
  }
  return golden;
}

Dimension dimension_named(std::string_view name, const Location& cell) {
  if (name == "instance") return cell.has(Dimension::kCu) ? Dimension::kCu : Dimension::kChannel;
  return *std::ranges::find(kDimensions, name, [](Dimension dimension) { return name_of(dimension); });
}

// The layout's order lists loops from the outermost on, as in se:4,sa:2.
void expect_layout(const ResultRange& range, const Row& layout) {
  const uint32_t count = decimal(layout.at("values"));
  const uint32_t xcc = decimal(layout.at("xcc"));
  EXPECT_EQ(range.bits, decimal(layout.at("bits")));
  for (uint32_t i = 0; i < count; ++i) {
    const Location& cell = range.cells.at(xcc * count + i);
    EXPECT_EQ(range.offsets.at(xcc * count + i), decimal(layout.at("offset")) + 8 * i);
    EXPECT_EQ(std::max<int>(cell[Dimension::kXcc], 0), xcc);
    uint32_t index = 0;
    for (const std::string_view loop : split(layout.at("order"), ',')) {
      const auto halves = split(loop, ':');
      if (halves.size() == 2) index = index * decimal(halves[1]) + cell[dimension_named(halves[0], cell)];
    }
    EXPECT_EQ(index, i);
  }
}

class Reference : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!path_exists(shared_path("pm4"))) GTEST_SKIP() << shared_path("pm4") << " is absent";
  }
};

TEST_F(Reference, StreamsAreAmdsDwordForDword) {
  const auto cases = digest_cases();
  const auto paths = golden_paths();
  EXPECT_EQ(paths.size(), cases.size() + 4);
  for (const auto& [name, path] : paths) {
    if (name.ends_with("-suspect")) continue;
    SCOPED_TRACE(name);
    const DigestCase& each = cases.at(name);
    const Golden golden = read_golden(name);
    const Program program = each.build();
    for (size_t i = 0; i < 3; ++i) {
      const Dwords stream = streams_of(program)[i];
      EXPECT_EQ(stream, golden.streams[i]) << "stream " << i;
      const auto aql = aql_packet(each.target->generation, join_halves(golden.aql[i].at(2), golden.aql[i].at(3)),
                                  static_cast<uint32_t>(stream.size()));
      EXPECT_EQ(Dwords(aql.begin(), aql.end()), golden.aql[i]) << "AQL packet " << i;
    }
    ASSERT_EQ(golden.layout.size(), each.events.size() * each.topology.xccs);
    for (size_t i = 0; i < golden.layout.size(); ++i) {
      const ResultRange& range = program.results[i % each.events.size()];
      EXPECT_EQ(amd_name(*each.target, range.event), golden.layout[i].first);
      expect_layout(range, golden.layout[i].second);
    }
  }
}

TEST_F(Reference, Gl1aDiffersFromAmdsOnlyInChoosingItsArray) {
  const Target& target = *find_target("gfx1201");
  const std::array events = {find_event(target, "gl1a_busy").value()};
  const Program program = build_program(target, example_topology(target), events, kResultAddress).value();
  auto expected = read_golden("gfx1201-gl1a-suspect").streams;
  uint32_t reads = 0;
  for (uint32_t& dword : expected[1]) {
    if (dword >> 24 == 0x60) dword = (dword & ~reg::kEverySa) | (reads++ % 2) << reg::kSaShift;
  }
  EXPECT_EQ(reads, 8);
  EXPECT_EQ(streams_of(program), expected);
}

std::vector<Row> read_table(const std::string& name) {
  std::vector<Row> rows;
  for (const char* folder : kFolders) {
    const auto text = read_file(shared_path(fmt::format("{}/tables/{}", folder, name)));
    if (!text) continue;
    const auto lines = split(*text, '\n');
    const auto columns = split(lines.front(), '\t');
    for (const std::string_view line : std::span(lines).subspan(1)) {
      const auto values = split(line, '\t');
      Row& row = rows.emplace_back();
      for (size_t i = 0; i < columns.size(); ++i) row[std::string(columns[i])] = values.at(i);
    }
  }
  EXPECT_FALSE(rows.empty()) << name;
  return rows;
}

// No reference speaks of a target that borrows its events from another.
bool is_traced(const Target& target) { return target.event_column == target.name; }

// Evaluates a formula such as 0x20000000|se<<16|instance.
uint32_t index_by_formula(std::string_view formula, const Location& cell) {
  uint32_t index = 0;
  for (const std::string_view term : split(split(formula, ' ').front(), '|')) {
    const auto halves = split(term, '<');
    const uint32_t value = term.starts_with("0x") ? hex(term) : cell[dimension_named(halves[0], cell)];
    index |= value << (halves.size() == 2 ? decimal(halves[1]) : 0);
  }
  return index;
}

// The value of GRBM_GFX_INDEX each time that the stream writes or copies a register.
Dwords indices_at(const Generation& generation, const Dwords& stream, uint32_t address) {
  Dwords indices;
  uint32_t index = 0;
  for (const Packet& packet : split_packets(stream)) {
    const Operation operation = decode_operation(generation, packet.dwords).value();
    const auto* write = std::get_if<WriteRegister>(&operation);
    const auto* copy = std::get_if<CopyRegister>(&operation);
    if (write != nullptr && write->address == reg::kGrbmGfxIndex) index = write->value;
    if ((write != nullptr && write->address == address) || (copy != nullptr && copy->address == address)) {
      indices.push_back(index);
    }
  }
  return indices;
}

void expect_indices(const Target& target, const Block& block, const Row& row) {
  const std::array events = {custom_event(target, "any", block.name, 1).value()};
  const Program program = build_program(target, example_topology(target), events, 0).value();
  Dwords reads;
  for (const Location& cell : program.results[0].cells) {
    reads.push_back(index_by_formula(row.at("grbm_index_for_read"), cell));
  }
  EXPECT_EQ(reads.size(), decimal(row.at("cells_on_example_board")));
  if (target.generation.always_counts_grbm && block.name == "GRBM") reads.push_back(reg::kBroadcast);
  EXPECT_EQ(indices_at(target.generation, program.read, block.slots[0].low), reads);

  Dwords selects;
  for (Location instance; selects.size() < decimal(row.at("instances"));) {
    ++instance[Dimension::kChannel];
    selects.push_back(index_by_formula(row.at("grbm_index_for_select"), instance));
  }
  EXPECT_EQ(indices_at(target.generation, program.start, block.slots[0].select), selects);
}

TEST_F(Reference, Blocks) {
  const auto rows = read_table("blocks.tsv");
  size_t blocks = 0;
  for (const Target& target : targets()) blocks += is_traced(target) ? target.blocks.size() : 0;
  EXPECT_EQ(blocks, rows.size());
  for (const Row& row : rows) {
    SCOPED_TRACE(row.at("target") + " " + row.at("block"));
    const Target& target = *find_target(row.at("target"));
    const Block* block = find_block(target, row.at("block"));
    ASSERT_NE(block, nullptr);
    EXPECT_EQ(block->slots.size(), decimal(row.at("slots")));
    EXPECT_EQ(block->bits(), decimal(row.at("bits_read")));
    EXPECT_EQ(block->id_bits, decimal(row.at("event_id_bits")));
    EXPECT_EQ(block->select_mask, hex(row.at("select_or_mask")));
    EXPECT_EQ(block->needs_sq_prologue, row.at("needs_sq_ctrl_prologue") == "1");
    std::set<std::string> dimensions;
    for (const auto& name : names_of(dimensions_of(target, *block))) {
      dimensions.insert(name == "cu" || name == "channel" ? "instance" : name);
    }
    const auto listed = split(row.at("dimensions") == "-" ? std::string_view() : row.at("dimensions"), ',');
    EXPECT_EQ(dimensions, std::set<std::string>(listed.begin(), listed.end()));
    expect_indices(target, *block, row);
  }
}

TEST_F(Reference, Registers) {
  size_t checked = 0;
  size_t slots = 0;
  const auto rows = read_table("registers.tsv");
  for (const Target& target : targets()) {
    for (const Block& block : target.blocks) slots += block.slots.size();
    for (const Row& row : rows) {
      if (row.at("generation") != target.generation.name) continue;
      const Block& block = *find_block(target, row.at("block"));
      const Slot& slot = block.slots[decimal(row.at("slot"))];
      const std::map<std::string, uint32_t> addresses = {
          {"select", slot.select}, {"lo", slot.low}, {"hi", slot.high}, {"control", block.control}};
      for (const auto& [role, address] : addresses) {
        const std::string& name = row.at(role + "_name");
        EXPECT_EQ(address, name == "-" ? 0 : hex(row.at(role + "_addr"))) << name;
        EXPECT_EQ(register_name(target.generation, address), name == "-" ? "" : name);
      }
      ++checked;
    }
  }
  EXPECT_EQ(checked, slots);
  for (const Row& row : read_table("control-registers.tsv")) {
    const auto generation = std::ranges::find(generations(), row.at("generation"), &Generation::name);
    ASSERT_NE(generation, generations().end());
    EXPECT_EQ(register_name(**generation, hex(row.at("addr"))), row.at("name"));
  }
}

TEST_F(Reference, EventsOfTheFirstTableThatHasThem) {
  std::map<const Target*, std::set<std::string>> seen;
  for (const char* table : {"events.tsv", "events-unconfirmed.tsv", "seed-names.tsv"}) {
    for (Row& row : read_table(table)) {
      for (const auto target_name : split(row.contains("target") ? row["target"] : row["targets"], ',')) {
        const Target& target = *find_target(target_name);
        if (row["id"] == "-" || !seen[&target].insert(row["event"]).second) continue;
        const auto event = find_event(target, row["event"]);
        ASSERT_TRUE(event) << target.name << " " << row["event"];
        EXPECT_EQ(fmt::format("{} {} {}", event->block, event->id, event->source),
                  fmt::format("{} {} {}", row["block"], row["id"], row.contains("source") ? row["source"] : "enum"))
            << target.name << " " << row["event"];
      }
    }
  }
  for (const Target& target : targets()) {
    EXPECT_EQ(events_of(target).size(), seen[find_target(target.event_column)].size()) << target.name;
  }
}

TEST_F(Reference, CanonicalNames) {
  for (const Row& row : read_table("seed-names.tsv")) {
    const Target& target = *find_target(row.at("target"));
    const auto event = find_event(target, row.at("seed_name"));
    ASSERT_EQ(event.has_value(), row.at("id") != "-") << target.name << " " << row.at("seed_name");
    if (!event) continue;
    EXPECT_EQ(event->name, row.at("seed_name"));
    EXPECT_EQ(amd_name(target, *event), row.at("event"));
    EXPECT_EQ(event->id, decimal(row.at("id")));
  }
}

}  // namespace
}  // namespace wavemeter::pm4
