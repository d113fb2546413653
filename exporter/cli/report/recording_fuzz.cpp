// The input is the lines of a recording after its first.
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>

#include "exporter/cli/report/json_output.h"
#include "exporter/cli/report/tables.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wavemeter;
  using namespace wavemeter::recording;
  const auto header = [](size_t bytes) {
    return fmt::format(R"({{"format":"wavemeter recording","version":1,"bytes":{:20}}})", bytes) + "\n";
  };
  const std::string text = header(header(0).size() + size) + std::string(data, data + size);
  const UniqueFd file(::memfd_create("recording", MFD_CLOEXEC));
  if (::write(file.get(), text.data(), text.size()) != std::ssize(text)) std::abort();
  const Reader reader = Reader::open(fmt::format("/proc/self/fd/{}", file.get())).value();
  const Result<Profile> profile = make_profile(reader);
  if (!profile) return 0;
  const std::string output =
      as_tables(*profile, "a") + side_by_side(*profile, "a", *profile, "b") + as_json(*profile, "a");
  if (output.find('\x1b') != std::string::npos) std::abort();
  if (!write_timeline(reader, *profile, [](std::string_view /*piece*/) { return Result<>(); })) std::abort();
  return 0;
}
