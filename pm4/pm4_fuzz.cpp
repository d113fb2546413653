#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "pm4/decoder.h"
#include "pm4/operations.h"

namespace {

using namespace wavemeter::pm4;

void check_operations(const Section& section, const Generation& generation) {
  for (const Packet& packet : split_packets(section.dwords)) {
    const auto operation = decode_operation(generation, packet.dwords);
    if (operation && (packet.type() != 3 || packet.is_cut_off())) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const Target& target = targets()[size % targets().size()];
  for (const DumpFormat format : {DumpFormat::kAuto, DumpFormat::kBinary, DumpFormat::kRadvLog}) {
    // Nothing from the input may reach a terminal as a control character.
    const auto check_text = [](std::string_view line) {
      if (wavemeter::printable(line) != line) std::abort();
    };
    Decoder decoder(format == DumpFormat::kBinary ? &target : nullptr, check_text);
    const auto read = read_dump(input, format, [&](const Section& section) {
      decoder.decode(section);
      check_operations(section, target.generation);
    });
    if (!read) check_text(read.error().message);
    std::ranges::for_each(decoder.faults(), check_text);
    if (format == DumpFormat::kBinary && decoder.dwords() != size / 4) std::abort();
    if (!decoder.summary().ends_with(fmt::format(" {}\n", decoder.dwords()))) std::abort();
  }
  return 0;
}
