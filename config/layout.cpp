#include "config/layout.h"

#include <algorithm>

#include "config/options.h"

namespace wavemeter::config {
namespace {

using yaml::Node;

// As in Compose files, such a section is ignored, which gives anchors a place to stand.
constexpr std::string_view kExtensionPrefix = "x-";

std::vector<std::string> section_names() {
  std::vector<std::string> names;
  for (const Option& option : options()) {
    if (names.empty() || names.back() != option.section()) names.emplace_back(option.section());
  }
  return names;
}

std::vector<std::string> keys_of(std::string_view section) {
  std::vector<std::string> keys;
  for (const Option& option : options()) {
    if (option.section() == section) keys.emplace_back(option.name());
  }
  return keys;
}

std::string with_underscores(std::string key) {
  std::ranges::replace(key, '-', '_');
  return key;
}

// A key that exists, but elsewhere, most often comes from wrong indentation or from a flag's name.
Result<> refuse_misplaced_keys(const Node& map, const std::vector<std::string>& keys) {
  if (map.kind != Node::Kind::kMap) return {};
  for (const Node& child : map.children) {
    if (std::ranges::count(keys, child.key) > 0) continue;
    const auto unknown = [&](const std::string& fix) {
      return child.key_position.fail(fmt::format("unknown key {} here; {}", yaml::quote(child.key), fix));
    };
    const std::string key = with_underscores(child.key);
    for (const Option& option : options()) {
      if (key == option.section()) return unknown("it is a section of its own, so remove the indentation");
      if (key == option.name() || key == option.key || (!key.empty() && child.key == option.flag)) {
        return unknown(fmt::format("write \"{}:\" indented under \"{}:\"", option.name(), option.section()));
      }
    }
  }
  return {};
}

Result<> check_keys(const Node& map, const std::vector<std::string>& keys) {
  return refuse_misplaced_keys(map, keys).and_then([&] { return yaml::expect_map(map, keys); });
}

Result<> check_section(Node& section) {
  const auto keys = keys_of(section.key);
  for (Node& child : section.children) {
    const std::string key = with_underscores(child.key);
    if (key == child.key || std::ranges::count(keys, key) == 0) continue;
    if (std::ranges::count(section.children, key, &Node::key) > 0) {
      return child.key_position.fail(fmt::format("key {} is repeated as {}; keep one", key, child.key));
    }
    child.key = key;
  }
  return check_keys(section, keys);
}

}  // namespace

Result<> check_layout(Node& root) {
  std::erase_if(root.children, [](const Node& section) { return section.key.starts_with(kExtensionPrefix); });
  if (auto checked = check_keys(root, section_names()); !checked) {
    if (!checked.error().message.ends_with(section_names().back())) return checked;
    return fail("{}, and any that starts with {}", checked.error().message, kExtensionPrefix);
  }
  for (Node& section : root.children) {
    if (auto checked = check_section(section); !checked) return checked;
  }
  return {};
}

}  // namespace wavemeter::config
