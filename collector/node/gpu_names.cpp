#include "collector/node/gpu_names.h"

#include <vector>

#include "base/text.h"
#include "config/suggestions.h"

namespace wavemeter::node {
namespace {

bool goes_by(const Device& device, const std::string& name) {
  return name == device.gpu || "0000:" + name == device.gpu ||
         (device.card && name == fmt::format("card{}", *device.card)) ||
         (device.render_minor && name == fmt::format("renderd{}", *device.render_minor));
}

}  // namespace

Result<std::string> find_gpu(std::span<const Device> devices, std::string_view name) {
  const std::string wanted = to_lower(trim(name));
  std::vector<std::string> addresses;
  for (const Device& device : devices) {
    if (goes_by(device, wanted)) return device.gpu;
    if (addresses.empty() || addresses.back() != device.gpu) addresses.push_back(device.gpu);
  }
  if (const auto place = parse_integer<size_t>(wanted); place && *place < addresses.size()) return addresses[*place];
  return fail("there is no GPU \"{}\"; this node has {}", printable(name),
              addresses.empty() ? "none" : config::list_words(addresses, "and"));
}

}  // namespace wavemeter::node
