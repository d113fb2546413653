#include "pm4/decoder.h"

#include <algorithm>

#include "pm4/opcodes.h"
#include "pm4/operands.h"
#include "pm4/packet_names.h"

namespace wavemeter::pm4 {
namespace {

using Lines = std::vector<std::string>;

constexpr uint32_t kType2Nop = 0x80000000;
constexpr size_t kNameWidth = 16;

bool starts_packet(uint32_t dword) { return dword >> 30 == 3 || dword == kType2Nop; }

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void Decoder::decode(const Section& section) {
  if (!section.title.empty()) print_(fmt::format("# {} (line {})", section.title, section.line));
  const ChipNames names(target_, section.dwords);
  for (size_t offset = 0; offset < section.dwords.size();) {
    if (!starts_packet(section.dwords[offset])) {
      offset += skip_stray_dwords(section, offset);
      continue;
    }
    const Packet packet = packet_at(section.dwords, offset);
    decode_packet(section, packet, names);
    offset += packet.length;
  }
  dwords_ += section.dwords.size();
  if (section.stray_bytes > 0) {
    add_fault(section, section.dwords.size(),
              "the last dword is cut off after " + counted(section.stray_bytes, "byte"));
  }
}

void Decoder::decode_packet(const Section& section, const Packet& packet, const ChipNames& names) {
  const Opcode opcode = packet.type() == 3 ? opcode_of(packet.header()) : Opcode::kNop;
  const bool is_known = !name_of(opcode).empty();
  const std::string name =
      is_known ? std::string(name_of(opcode)) : fmt::format("UNKNOWN_{:#04x}", static_cast<unsigned>(opcode));
  Tally& tally = tallies_[name];
  ++tally.packets;
  tally.dwords += packet.dwords.size();
  tally.predicated += packet.is_predicated() ? 1 : 0;

  const std::string heading = name + (packet.is_predicated() ? " (predicated)" : "");
  if (packet.type() != 3) return list(section, packet.offset, heading, {"type 2"});
  if (is_known && !packet.is_cut_off()) {
    const auto labels = std::span(section.labels).subspan(std::min(packet.offset, section.labels.size()));
    if (const auto lines = describe_operands(packet, names, labels))
      return list(section, packet.offset, heading, *lines);
  }

  std::string fault = fmt::format("{} cannot be {} dwords long", name, packet.length);
  if (!is_known) fault = fmt::format("unknown packet with opcode {:#04x}", static_cast<unsigned>(opcode));
  if (packet.is_cut_off()) {
    fault = fmt::format("{} is cut off after {} of its {} dwords", name, packet.dwords.size(), packet.length);
  }
  Lines lines = hex_lines(packet.dwords);
  lines.insert(lines.begin(), "!! " + fault);
  list(section, packet.offset, heading, lines);
  add_fault(section, packet.offset, fault);
}

// A run of them is one fault. Returns its length.
size_t Decoder::skip_stray_dwords(const Section& section, size_t offset) {
  constexpr size_t kMostShown = 8;
  const auto rest = std::span(section.dwords).subspan(offset);
  const auto count = static_cast<size_t>(std::ranges::find_if(rest, starts_packet) - rest.begin());
  const std::string fault = fmt::format("unknown packet: {:#010x} is a type-{} header; skipped {}", rest.front(),
                                        rest.front() >> 30, counted(count, "dword"));
  const std::string shown = hex_lines(rest.first(std::min(count, kMostShown))).front();
  list(section, offset, "UNKNOWN", {"!! " + fault, shown + (count > kMostShown ? " ..." : "")});
  add_fault(section, offset, fault);
  Tally& tally = tallies_["UNKNOWN"];
  ++tally.packets;
  tally.dwords += count;
  return count;
}

void Decoder::list(const Section& section, size_t offset, std::string_view name, const Lines& lines) const {
  std::string head = fmt::format("{:6}  {:{}}{:{}}", section.offset + offset, "", 2 * section.depth, name, kNameWidth);
  if (lines.empty()) print_(head);
  for (const std::string& line : lines) {
    print_(fmt::format("{} {}", head, line));
    head.assign(head.size(), ' ');
  }
}

void Decoder::add_fault(const Section& section, size_t offset, std::string_view message) {
  if (++fault_count_ > kMaxFaultsKept) return;
  const size_t dword = section.offset + offset;
  const std::string line = section.line == 0 ? "" : fmt::format("line {}, ", section.line);
  faults_.push_back(fmt::format("{}dword offset {} (byte {}): {}", line, dword, 4 * dword, message));
}

std::string Decoder::summary() const {
  std::vector<std::pair<std::string, Tally>> rows(tallies_.begin(), tallies_.end());
  std::ranges::sort(rows, [](const auto& a, const auto& b) {
    return a.second.packets != b.second.packets ? a.second.packets > b.second.packets : a.first < b.first;
  });
  Tally total;
  size_t width = kNameWidth;
  for (const auto& [name, tally] : rows) {
    total = {total.packets + tally.packets, total.dwords + tally.dwords};
    width = std::max(width, name.size());
  }
  rows.emplace_back("total", total);
  std::string text = fmt::format("{:{}} {:>8} {:>9}\n", "PACKET", width, "COUNT", "DWORDS");
  for (const auto& [name, tally] : rows) {
    text += fmt::format("{:{}} {:8} {:9}{}\n", name, width, tally.packets, tally.dwords,
                        tally.predicated == 0 ? "" : fmt::format("  {} predicated", tally.predicated));
  }
  return text;
}

}  // namespace wavemeter::pm4
