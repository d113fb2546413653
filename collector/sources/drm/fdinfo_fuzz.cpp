#include <cstdint>
#include <cstdlib>
#include <string>

#include "collector/sources/drm/fdinfo.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // The second text is a client already, so that the input's lines reach the fields.
  for (const std::string_view head : {"", "drm-driver:\tamdgpu\ndrm-pdev:\t0000:03:00.0\ndrm-client-id:\t7\n"}) {
    const std::string text = std::string(head).append(input);
    const auto client = wavemeter::activity::parse_fdinfo(text);
    if (!client) continue;
    if (client->shaders.time.count() < 0 || client->side.time.count() < 0) std::abort();
    if (text.find(client->pci_address) == std::string::npos) std::abort();
  }
  return 0;
}
