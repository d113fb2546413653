// The commands that use a node which another process runs.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emulator/cli/commands.h"
#include "emulator/cli/launch.h"
#include "emulator/wire/connection.h"
#include "emulator/wire/messages.h"

namespace emu {
namespace {

wire::Message send_verb(const std::string& state_dir, const std::vector<std::string>& words) {
  const auto node = wire::Connection::dial(state_dir);
  if (!node) throw std::runtime_error(fmt::format("no node answers in {}: {}", state_dir, strerror(errno)));
  wire::Message request{.code = wire::kControl};
  for (const std::string& word : words) request.body += word + '\0';
  wire::Message reply = node.call(request);
  if (reply.code == ENODEV) throw std::runtime_error("the node is gone");
  return reply;
}

std::string ask(const std::string& state_dir, const std::vector<std::string>& words) {
  wire::Message reply = send_verb(state_dir, words);
  if (reply.code != 0) throw std::runtime_error(reply.body);
  return std::move(reply.body);
}

std::string yaml_pair(std::string_view key, std::string_view value) {
  const auto quoted = [](std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) {
      const bool special = letter == '"' || letter == '\\' || (letter >= 0 && letter < ' ');
      result += special ? fmt::format("\\x{:02x}", int{letter}) : std::string(1, letter);
    }
    return result + '"';
  };
  return fmt::format("{}: {}, ", quoted(key), quoted(value));
}

std::string tenant_entry(Arguments& arguments) {
  std::string entry = yaml_pair("exit", arguments.take("exit", "true"));
  std::string bursts;
  std::string rates;
  for (auto [name, value] : arguments.options) {
    std::ranges::replace(name, '-', '_');
    const size_t equals = value.find('=');
    if (name != "rate") {
      (name == "count" || name == "busy" || name == "idle" ? bursts : entry) += yaml_pair(name, value);
    } else if (equals != std::string::npos) {
      rates += yaml_pair(value.substr(0, equals), value.substr(equals + 1));
    } else {
      throw std::runtime_error(fmt::format("--rate takes EVENT=N, not '{}'", value));
    }
  }
  return fmt::format("{{{}bursts: {{{}}}, rates: {{{}}}}}", entry, bursts, rates);
}

}  // namespace

int join_node(Arguments& arguments) {
  const std::string state_dir = arguments.take_state_dir();
  arguments.refuse_other_options();
  become(command_program(state_dir, ask(state_dir, {"rocr"}), arguments.words));
}

int join_as_tenant(Arguments& arguments) {
  const std::string state_dir = arguments.take_state_dir();
  if (!arguments.words.empty())
    throw std::runtime_error(fmt::format("tenant takes only options, not '{}'", arguments.words[0]));
  const std::string rocr = ask(state_dir, {"rocr"});
  become(tenant_program(state_dir, rocr, ask(state_dir, {"enrol", tenant_entry(arguments)})));
}

int control_node(Arguments& arguments) {
  const std::string state_dir = arguments.take_state_dir();
  arguments.refuse_other_options();
  if (arguments.words == std::vector<std::string>{"env"}) {
    for (const auto& [name, value] : node_variables(state_dir, ask(state_dir, {"rocr"}))) {
      if (!value.empty()) fmt::print("{}={}\n", name, value);
    }
    return 0;
  }
  const wire::Message reply = send_verb(state_dir, arguments.words);
  if (reply.code == 0) {
    fmt::print("{}", reply.body);
    return 0;
  }
  fmt::print(stderr, "wavemeter-emu: {}\n", reply.body);
  return 1;
}

}  // namespace emu
