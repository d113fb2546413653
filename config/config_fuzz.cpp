#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "config/load.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter;
  const auto settings = config::load_text({reinterpret_cast<const char*>(data), size}, "f");
  if (!settings) {
    // A fault is one printable line that names the file.
    const std::string& message = settings.error().message;
    if (!message.starts_with("f:") || printable(message) != message) std::abort();
    return 0;
  }
  // What check-config prints loads to the same settings.
  const auto again = config::load_text(config::to_yaml(*settings), "f");
  if (!again || *again != *settings) std::abort();
  return 0;
}
