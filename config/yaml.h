#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Strict, bounded YAML reading for any settings file. It takes UTF-8 as editors save it (BOM, CRLF), expands
// aliases and merge keys, and refuses what yaml-cpp would silently misread. Errors read "FILE:LINE:COLUMN: cause; fix".
namespace wavemeter::yaml {

inline constexpr size_t kMaxFileBytes = size_t{128} << 10;
inline constexpr size_t kMaxDepth = 16;
inline constexpr size_t kMaxValues = 20'000;                  // with every alias expanded
inline constexpr size_t kMaxExpandedBytes = size_t{1} << 20;  // likewise

struct Position {
  std::shared_ptr<const std::string> source;  // a file's name, or a flag's or variable's
  int line = 0;                               // from 1; 0 outside a file
  int column = 0;

  Failure fail(std::string_view message) const;
};

struct Node {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string text;            // of a scalar
  std::vector<Node> children;  // a list's items or a map's values, in the file's order
  std::string key;             // under which this value, or the list that holds it, stands
  Position key_position;
  Position position;

  // The map's value for that key, or null where the key is absent or has no value.
  const Node* find(std::string_view name) const;

  // "FILE:LINE:COLUMN: key: message".
  Failure fail(std::string_view message) const;
};

// An empty file gives a null node.
Result<Node> parse(std::string_view bytes, const std::string& file_name);
Result<Node> parse_file(const std::string& path);

// Passes a map that has only those keys, or a null node. An unknown key is given its nearest match.
Result<> expect_map(const Node& node, std::span<const std::string> keys);

Result<std::string> as_string(const Node& node);

// true, yes, on or 1, and their opposites, in any letter case, quoted or not.
Result<bool> as_bool(const Node& node);

// Quoted or not. A whole number may be written as 0x10, 100_000 or 1e5.
Result<double> as_number(const Node& node, double least, double most);
Result<uint32_t> as_integer(const Node& node, uint32_t least, uint32_t most);

// The items of a list of scalars. One scalar is read as a list with commas or spaces between its items.
Result<std::vector<Node>> as_words(const Node& node);

// The index of the value among `choices`, in any letter case.
Result<size_t> as_choice(const Node& node, std::span<const std::string> choices);

// A scalar that reads back as `text`.
std::string quote(std::string_view text);

}  // namespace wavemeter::yaml
