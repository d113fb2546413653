#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/text.h"
#include "exporter/metrics/exposition/negotiation.h"

// A client gets OpenMetrics or gzip only by asking for it, and letter case never matters.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter::exposition;
  const std::string_view header(reinterpret_cast<const char*>(data), size);
  const std::string lower = wavemeter::to_lower(header);
  const auto mentions = [&](std::string_view word) { return lower.find(word) != std::string::npos; };

  if (choose_format(header) == Format::kOpenMetrics && !mentions("application/openmetrics-text")) std::abort();
  if (wants_gzip(header) && !mentions("gzip") && !mentions("*")) std::abort();
  if (choose_format(header) != choose_format(lower) || wants_gzip(header) != wants_gzip(lower)) std::abort();
  return 0;
}
