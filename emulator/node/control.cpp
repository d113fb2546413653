#include "emulator/node/control.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "emulator/node/driver.h"
#include "emulator/node/faults.h"
#include "emulator/node/tenants.h"
#include "emulator/node/truth.h"

namespace emu {
namespace {

std::shared_ptr<Device> device_named(const Node& node, std::string_view word) {
  size_t number = 0;
  if (std::from_chars(word.begin(), word.end(), number) != std::from_chars_result{word.end(), {}}) {
    throw std::runtime_error(fmt::format("'{}' is no GPU's number", word));
  }
  return node.device_numbered(number);
}

bool has_finished(const Tenant& tenant) {
  const wire::TenantPlan& plan = tenant.spec.plan;
  return tenant.ended() || plan.times.count == wire::kEndless || (tenant.done && !plan.exit);
}

void remove_tenants(Node& node, Lock& lock, const std::string& name) {
  std::vector<Tenant*> named;
  for (Tenant& tenant : node.tenants) {
    const bool matches =
        tenant.spec.name == name || (tenant.spec.kind == TenantKind::kPod && tenant.pod_name() == name);
    if (matches && tenant.is_child) named.push_back(&tenant);
  }
  if (named.empty()) throw std::runtime_error(fmt::format("the node has started no tenant called '{}'", name));
  for (Tenant* tenant : named) dismiss(node, *tenant);
  node.changed.wait(lock, [&] { return std::ranges::all_of(named, &Tenant::ended); });
  bury_the_dead(node);
}

// For `wavemeter-emu tenant`, which is a process already. Returns its id.
std::string enrol(Node& node, const std::string& yaml) {
  const std::vector<TenantSpec> specs = parse_tenant(yaml);
  if (specs.size() != 1 || specs[0].all_gpus || specs[0].gpus.size() != 1) {
    throw std::runtime_error("this tenant is one process, on one GPU");
  }
  Tenant& tenant = *add_tenants(node, specs, now()).front();
  tenant.is_child = false;
  return std::to_string(tenant.id);
}

bool is_repartition(const std::vector<std::string>& words) {
  return (words.size() == 3 || (words.size() == 4 && words[3] == "force")) && words[0] == "repartition" &&
         (words[2] == "spx" || words[2] == "cpx");
}

}  // namespace

std::string control(Node& node, Lock& lock, const std::vector<std::string>& words) {
  const auto is = [&](std::string_view verb, size_t arguments) {
    return words.size() == arguments + 1 && words[0] == verb;
  };
  bury_the_dead(node);
  if (is("truth", 0)) return truth_of(node);
  if (is("rocr", 0)) return node.rocr;
  if (is("enrol", 1)) return enrol(node, words[1]);
  if (is("go", 0)) {
    node.start_clock();
  } else if (is("wait", 0)) {
    node.changed.wait(lock, [&] { return std::ranges::all_of(node.tenants, has_finished); });
  } else if (is("add", 1)) {
    add_tenants(node, parse_tenant(words[1]), now());
  } else if (is("remove", 1)) {
    remove_tenants(node, lock, words[1]);
  } else if (is("fault", 2) || is("clear", 2)) {
    set_fault(node, words[1], *device_named(node, words[2]), words[0] == "fault");
  } else if (is_repartition(words)) {
    repartition(node, device_named(node, words[1])->card, words[2] == "cpx", words.size() == 4);
  } else {
    throw std::runtime_error(fmt::format("ctl does not understand '{}'; see --help", fmt::join(words, " ")));
  }
  return "";
}

}  // namespace emu
