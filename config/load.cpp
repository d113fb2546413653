#include "config/load.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "config/layout.h"
#include "config/options.h"

namespace wavemeter::config {
namespace {

using yaml::Node;

// The image sets WAVEMETER_DEFAULT_LISTEN_ADDRESS. The ordinary variable would overrule a user's file.
constexpr std::string_view kDefaultListenAddress = "default.listen-address";

Node scalar_from(const std::string& source, std::string text) {
  return {
      .kind = Node::Kind::kScalar, .text = std::move(text), .position = {std::make_shared<const std::string>(source)}};
}

// An empty variable counts as unset, as templates leave them.
std::optional<Node> from_variable(std::string_view flag, const Sources& sources) {
  const auto found = sources.environment.find(variable_of(flag));
  if (flag.empty() || found == sources.environment.end() || found->second.empty()) return std::nullopt;
  return scalar_from(found->first, found->second);
}

// A repeated flag adds to a list, and replaces any other value.
std::optional<Node> from_flag(std::string_view flag, Option::Form form, const Sources& sources) {
  const auto found = sources.flags.find(std::string(flag));
  if (flag.empty() || found == sources.flags.end() || found->second.empty()) return std::nullopt;
  std::string text;
  for (const std::string& value : found->second) {
    if (form == Option::Form::kList && !text.empty()) {
      text += "," + value;
    } else {
      text = value;
    }
  }
  return scalar_from("--" + found->first, text);
}

std::optional<Node> from_file(const Option& option, const Node& root) {
  const Node* section = root.find(option.section());
  const Node* value = section == nullptr ? nullptr : section->find(option.name());
  return value == nullptr ? std::nullopt : std::optional(*value);
}

std::optional<Node> from_packager(const Option& option, const Sources& sources) {
  return option.flag == "web.listen-address" ? from_variable(kDefaultListenAddress, sources) : std::nullopt;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// A value that is overridden is still checked, so that a bad file fails everywhere alike.
Result<Settings> combine(Result<Node> root, const std::string& file_name, const Sources& sources) {
  if (!root) return Failure(root.error());
  if (const auto checked = check_layout(*root); !checked) return Failure(checked.error());
  Settings settings{.config_file = file_name};
  for (const Option& option : options()) {
    for (const auto& value : {from_packager(option, sources), from_file(option, *root),
                              from_variable(option.flag, sources), from_flag(option.flag, option.form, sources)}) {
      if (!value) continue;
      if (const auto read = option.read(*value, settings); !read) return Failure(read.error());
    }
  }
  if (settings.node_name.empty()) settings.node_name = host_name();
  return settings;
}

}  // namespace

std::map<std::string, std::string> read_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); text.starts_with("WAVEMETER_") && equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

Result<Settings> load(const Sources& sources) {
  auto file = from_flag(kConfigFileFlag, Option::Form::kValue, sources);
  if (!file) file = from_variable(kConfigFileFlag, sources);
  if (!file || file->text.empty()) return combine(Node{}, "", sources);
  return combine(yaml::parse_file(file->text), file->text, sources);
}

Result<Settings> load_text(std::string_view text, const std::string& file_name, const Sources& sources) {
  return combine(yaml::parse(text, file_name), file_name, sources);
}

std::string to_yaml(const Settings& settings) {
  std::string text;
  std::string_view section;
  for (const Option& option : options()) {
    if (std::exchange(section, option.section()) != option.section()) text += fmt::format("{}:\n", section);
    text += fmt::format("  {}: {}\n", option.name(), option.write(settings));
  }
  return text;
}

}  // namespace wavemeter::config
