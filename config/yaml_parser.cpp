// Builds the tree from yaml-cpp's events, because its own tree hides repeated keys and expands without limit.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <sstream>

#include "base/files.h"
#include "config/yaml.h"
#include "config/yaml_text.h"

namespace wavemeter::yaml {
namespace {

using Kind = Node::Kind;

constexpr int kMaxEmptyDocuments = 8;

// An event handler can stop yaml-cpp only by throwing. This never leaves the file.
struct Refusal : std::exception {
  explicit Refusal(Failure why) : failure(std::move(why)) {}
  Failure failure;
};

[[noreturn]] void refuse(const Position& position, std::string_view message) { throw Refusal(position.fail(message)); }

Position at(Position file, const YAML::Mark& mark) {
  file.line = std::max(mark.line, 0) + 1;
  file.column = std::max(mark.column, 0) + 1;
  return file;
}

void set_key(Node& value, const Node& key) {
  value.key = key.text;
  value.key_position = key.position;
  if (value.kind != Kind::kList) return;
  for (Node& item : value.children) set_key(item, key);
}

void check_text(const Position& position, std::string_view text, bool quoted) {
  if (valid_utf8(text) != text) refuse(position, "this text is not UTF-8; save the file as UTF-8");
  if (text.find('\0') != std::string_view::npos) refuse(position, "a value cannot hold a zero byte; remove the \\0");
  if (!quoted && (text.starts_with("\u201C") || text.starts_with("\u2018") || text.starts_with("\u201E"))) {
    refuse(position, "typographic quotes; replace them with \" or '");
  }
}

// A map's own keys win over merged ones, and an earlier merged map over a later one.
void merge(Node merged, std::map<std::string, int>& seen, std::vector<Node>& out) {
  if (merged.kind == Kind::kList) {
    for (Node& item : merged.children) merge(std::move(item), seen, out);
    return;
  }
  if (merged.kind != Kind::kMap)
    refuse(merged.position, "only a map can be merged; write <<: *NAME, with &NAME on a map");
  for (Node& value : merged.children) {
    if (seen.emplace(value.key, 0).second) out.push_back(std::move(value));
  }
}

// Turns keys and values, which alternate, into values that know their keys.
std::vector<Node> pair_up(std::vector<Node> nodes) {
  std::vector<Node> values;
  std::optional<Node> merged;
  std::map<std::string, int> lines;
  for (size_t i = 0; i + 1 < nodes.size(); i += 2) {
    const Node& key = nodes[i];
    if (key.kind != Kind::kScalar)
      refuse(key.position, "a key must be a word; write key: value, and fill in any {{ template }}");
    if (const auto [first, added] = lines.emplace(key.text, key.position.line); !added) {
      refuse(key.position, fmt::format("key {} is repeated (first on line {}); keep one, or merge the two",
                                       quote(key.text), first->second));
    }
    if (key.text == "<<") {
      merged = std::move(nodes[i + 1]);
    } else {
      set_key(values.emplace_back(std::move(nodes[i + 1])), key);
    }
  }
  if (merged) merge(std::move(*merged), lines, values);
  return values;
}

struct Extent {
  size_t values = 1;
  size_t bytes = 0;
  size_t depth = 0;
};

// It counts the copies of each key that set_key makes.
Extent extent_of(const Node& node) {
  Extent extent{.bytes = node.text.size() + node.key.size()};
  for (const Node& child : node.children) {
    const Extent inner = extent_of(child);
    extent = {extent.values + inner.values, extent.bytes + inner.bytes, std::max(extent.depth, inner.depth + 1)};
  }
  return extent;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Position file) : file_(std::move(file)) { root_.position = file_; }

  Node take_root() { return std::move(root_); }
  const Position& document_start() const { return document_start_; }

  // The innermost list or map that is still open.
  std::optional<Position> open_position() const {
    return open_.empty() ? std::nullopt : std::optional(open_.back().node.position);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    document_start_ = at(file_, mark);
    anchors_.clear();
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(begin(Kind::kNull, mark, "?"), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = begin(tag == "tag:yaml.org,2002:null" ? Kind::kNull : Kind::kScalar, mark, tag);
    check_text(node.position, value, tag != "?");
    spend({.values = 0, .bytes = value.size()}, node.position);
    node.text = value;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(at(file_, mark), "this alias is inside its own anchor; remove it");
    spend(extent_of(found->second), at(file_, mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(Kind::kList, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(Kind::kMap, mark, tag), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    Node& map = open_.back().node;
    for (size_t i = 0; i + 1 < map.children.size(); i += 2) {
      spend({.values = 0, .bytes = map.children[i].text.size() * extent_of(map.children[i + 1]).values}, map.position);
    }
    map.children = pair_up(std::move(map.children));
    close();
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
  };

  Node begin(Kind kind, const YAML::Mark& mark, const std::string& tag) {
    Node node{.kind = kind, .position = at(file_, mark)};
    if (kind != Kind::kNull && root_.kind != Kind::kNull) {
      refuse(document_start_, "a second YAML document starts here; keep one, without ---, and check the indentation");
    }
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      refuse(node.position, fmt::format("tag {} is not supported; write the value itself", quote(tag)));
    }
    spend({}, node.position);
    return node;
  }

  void spend(const Extent& extent, const Position& position) {
    if (open_.size() + extent.depth > kMaxDepth) {
      refuse(position, fmt::format("nested deeper than the limit of {} levels; flatten it", kMaxDepth));
    }
    values_ += extent.values;
    bytes_ += extent.bytes;
    if (values_ > kMaxValues || bytes_ > kMaxExpandedBytes) {
      refuse(position,
             fmt::format("with its aliases expanded, the file passes the limit of {} values or {} KiB; use fewer",
                         kMaxValues, kMaxExpandedBytes >> 10));
    }
  }

  void close() {
    Open finished = std::move(open_.back());
    open_.pop_back();
    add(std::move(finished.node), finished.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (!open_.empty()) {
      open_.back().node.children.push_back(std::move(node));
    } else if (node.kind != Kind::kNull) {
      root_ = std::move(node);
    }
  }

  Position file_;
  Position document_start_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

Failure explain(const YAML::Exception& error, const TreeBuilder& builder, std::string_view text, const Position& file) {
  namespace said = YAML::ErrorMsg;
  const auto lines = static_cast<int>(std::ranges::count(text, '\n'));
  Position position = at(file, error.mark);
  position.line = std::min(position.line, std::max(lines, 1));
  if (error.msg == said::EOF_IN_SCALAR) return position.fail("a quote is not closed by here; add the closing quote");
  if (error.msg == said::UNKNOWN_TOKEN) {
    return position.fail("no YAML starts with this character; quote the value, or remove a line such as ```");
  }
  const Position opened = builder.open_position().value_or(position);
  if (error.msg == said::END_OF_SEQ_FLOW) return opened.fail("this [ is not closed; add the ] or a missing comma");
  if (error.msg == said::END_OF_MAP_FLOW) return opened.fail("this { is not closed; add the } or a missing comma");
  if (error.msg.starts_with(said::UNKNOWN_ANCHOR)) {
    return position.fail("this alias has no anchor before it; define &NAME first, or quote a value that starts with *");
  }
  if (error.msg.starts_with(said::INVALID_ESCAPE)) {
    return position.fail("a backslash in double quotes starts an escape; use single quotes");
  }
  return position.fail(
      fmt::format("not valid YAML ({}); check the indentation, the closing quotes and the space after each colon, "
                  "here and above, and quote a value that holds : [ {{ or #",
                  printable(error.msg)));
}

Failure too_large(const std::string& file_name) {
  return fail("{}: larger than the limit of {} KiB; check that this is the right file", printable(file_name),
              kMaxFileBytes >> 10);
}

}  // namespace

Result<Node> parse(std::string_view bytes, const std::string& file_name) {
  if (bytes.size() > kMaxFileBytes) return too_large(file_name);
  const Position file{.source = std::make_shared<const std::string>(printable(file_name))};
  const auto text = clean_text(bytes, file);
  if (!text) return Failure(text.error());

  // yaml-cpp overlooks a quote that is left open if the text ends in a line break.
  std::istringstream stream(*text + "#");
  TreeBuilder builder(file);
  try {
    YAML::Parser parser(stream);
    // On a stray comma yaml-cpp reports empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxEmptyDocuments) return builder.document_start().fail("stray text; remove it");
    }
  } catch (const Refusal& refusal) {
    return refusal.failure;
  } catch (const YAML::Exception& error) {
    return explain(error, builder, *text, file);
  } catch (const std::exception& error) {
    return file.fail(fmt::format("not valid YAML ({})", printable(error.what())));
  }
  return builder.take_root();
}

Result<Node> parse_file(const std::string& path) {
  const auto bytes = read_file(path, kMaxFileBytes);
  if (bytes) return parse(*bytes, path);
  if (bytes.error().code == EFBIG) return too_large(path);
  return fail_errno(printable(path), bytes.error().code);
}

}  // namespace wavemeter::yaml
