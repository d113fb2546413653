#include "collector/sampler/rocr/agents.h"

#include <string>

namespace wavemeter::rocr {
namespace {

// Debian 12's headers predate these two.
constexpr uint32_t kInfoDriverUid = 0xA112;
constexpr uint32_t kInfoNearestCpu = 0xA113;

template <typename Value>
std::optional<Value> ask(hsa_agent_t agent, uint32_t question) {
  Value value{};
  const auto get_info =
      reinterpret_cast<hsa_status_t (*)(hsa_agent_t, uint32_t, void*)>(find_function("hsa_agent_get_info"));
  if (get_info(agent, question, &value) != HSA_STATUS_SUCCESS) return std::nullopt;
  return value;
}

std::vector<hsa_agent_t> agents_of_type(hsa_device_type_t type) {
  std::vector<hsa_agent_t> agents;
  ROCR(hsa_iterate_agents)(
      [](hsa_agent_t agent, void* list) {
        static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
        return HSA_STATUS_SUCCESS;
      },
      &agents);
  std::erase_if(agents, [&](hsa_agent_t agent) { return ask<uint32_t>(agent, HSA_AGENT_INFO_DEVICE) != type; });
  return agents;
}

std::string pci_address_of(hsa_agent_t agent) {
  const uint32_t location = ask<uint32_t>(agent, HSA_AMD_AGENT_INFO_BDFID).value_or(0);
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", ask<uint32_t>(agent, HSA_AMD_AGENT_INFO_DOMAIN).value_or(0),
                     (location >> 8) & 0xFF, (location >> 3) & 0x1F, location & 7);
}

}  // namespace

std::optional<hsa_agent_t> find_gpu_agent(uint32_t gpu_id, std::string_view pci_address) {
  for (const hsa_agent_t agent : agents_of_type(HSA_DEVICE_TYPE_GPU)) {
    const auto id = ask<uint32_t>(agent, kInfoDriverUid);
    if (id ? *id == gpu_id : pci_address_of(agent) == pci_address) return agent;
  }
  return std::nullopt;
}

std::optional<hsa_agent_t> nearest_cpu(hsa_agent_t gpu) {
  if (const auto cpu = ask<hsa_agent_t>(gpu, kInfoNearestCpu); cpu && cpu->handle != 0) return cpu;
  const auto cpus = agents_of_type(HSA_DEVICE_TYPE_CPU);
  if (cpus.empty()) return std::nullopt;
  return cpus.front();
}

}  // namespace wavemeter::rocr
