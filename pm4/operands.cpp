#include "pm4/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "pm4/opcodes.h"
#include "pm4/packet_names.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

using Lines = std::vector<std::string>;

// A packet's dwords, counted from its header.
struct Operands {
  std::span<const uint32_t> dwords;
  const ChipNames& names;
  std::span<const std::string> labels;

  uint32_t operator[](size_t index) const { return dwords[index]; }
  uint32_t bits(size_t index, unsigned low, unsigned count) const { return dwords[index] >> low & ((1U << count) - 1); }
  uint64_t wide(size_t index) const { return join_halves(dwords[index], dwords[index + 1]); }
  std::string_view flag(size_t index, unsigned bit, std::string_view text) const {
    return bits(index, bit, 1) != 0 ? text : "";
  }

  std::string assignment(uint32_t address, size_t index) const {
    const bool has_label = index < labels.size() && !labels[index].empty();
    const std::string meaning = names.meaning(address, dwords[index]);
    return fmt::format("{} = {:#x}{}", has_label ? labels[index] : names.register_at(address), dwords[index],
                       meaning.empty() ? "" : " (" + meaning + ")");
  }
};

// The name at that place in the list, or the number where there is none.
std::string choice(uint32_t number, std::initializer_list<std::string_view> names) {
  const std::string_view name = number < names.size() ? names.begin()[number] : "";
  return name.empty() ? std::to_string(number) : std::string(name);
}

struct Flag {
  unsigned bit;
  std::string_view name;
};

// CP_COHER_CNTL.
constexpr auto kGfx9CacheActions = std::to_array<Flag>(
    {{18, "TC_WB"}, {22, "TCL1"}, {23, "TC"}, {25, "CB"}, {26, "DB"}, {27, "SH_KCACHE"}, {29, "SH_ICACHE"}});
// GCR_CNTL, from GFX10 on.
constexpr auto kCacheActions = std::to_array<Flag>({{0, "GLI_INV"},
                                                    {4, "GLM_WB"},
                                                    {5, "GLM_INV"},
                                                    {6, "GLK_WB"},
                                                    {7, "GLK_INV"},
                                                    {8, "GLV_INV"},
                                                    {9, "GL1_INV"},
                                                    {13, "GL2_DISCARD"},
                                                    {14, "GL2_INV"},
                                                    {15, "GL2_WB"}});

std::string describe_flags(uint32_t value, std::span<const Flag> flags) {
  std::string names;
  for (const Flag& flag : flags) {
    if ((value >> flag.bit & 1U) != 0) names.append(names.empty() ? "" : " ").append(flag.name);
  }
  return fmt::format("{:#x}{}", value, names.empty() ? "" : " (" + names + ")");
}

std::string event_of(const Operands& in) {
  const std::string_view name = event_type_name(in.bits(1, 0, 6));
  return name.empty() ? fmt::format("event={:#x}", in.bits(1, 0, 6)) : std::string(name);
}

std::string dispatch_direct(const Operands& in) {
  return fmt::format("x={} y={} z={} initiator={:#x}{}", in[1], in[2], in[3], in[4], in.flag(4, 15, " wave32"));
}

std::string set_predication(const Operands& in) {
  return fmt::format("op={} run_if={} address={:#x}{}{}",
                     choice(in.bits(1, 16, 3), {"clear", "zpass", "primcount", "bool64", "bool32"}),
                     choice(in.bits(1, 8, 1), {"not_visible", "visible"}), in.wide(2), in.flag(1, 12, " no_wait"),
                     in.flag(1, 31, " continue"));
}

std::string cond_exec(const Operands& in) {
  return fmt::format("address={:#x} dwords={}", in.wide(1), in.bits(4, 0, 14));
}

std::string pred_exec(const Operands& in) {
  return fmt::format("xcc_mask={:#x} dwords={}", in.bits(1, 24, 8), in.bits(1, 0, 14));
}

std::string draw_index_auto(const Operands& in) { return fmt::format("vertices={} initiator={:#x}", in[1], in[2]); }

std::string write_data(const Operands& in) {
  const bool to_register = in.bits(1, 8, 4) == 0;
  return fmt::format("dwords={} first={:#x} -> {}", in.dwords.size() - 4, in[4],
                     to_register ? in.names.register_at(in[2]) : fmt::format("{:#x}", in.wide(2)));
}

std::string wait_reg_mem(const Operands& in) {
  const bool in_memory = in.bits(1, 4, 2) != 0;
  return fmt::format("until {} & {:#x} {} {:#x}",
                     in_memory ? fmt::format("[{:#x}]", in.wide(2)) : in.names.register_at(in[2]), in[5],
                     choice(in.bits(1, 0, 3), {"always", "<", "<=", "==", "!=", ">=", ">"}), in[4]);
}

std::string indirect_buffer(const Operands& in) {
  return fmt::format("address={:#x} dwords={}{}{}", in.wide(1) & ~uint64_t{3}, in.bits(3, 0, 20),
                     in.flag(3, 20, " chain"), in.flag(3, 23, " valid"));
}

// The source and the destination number their kinds alike, up to 4.
std::string copy_place(const Operands& in, uint32_t kind, size_t index) {
  constexpr uint32_t kRegister = 0;
  constexpr uint32_t kPerformanceCounter = 4;
  if (kind == kRegister || kind == kPerformanceCounter) return in.names.register_at(in[index]);
  return fmt::format("{}{:#x}", kind == 3 ? "gds " : "", in.wide(index));
}

std::string copy_data(const Operands& in) {
  constexpr uint32_t kImmediate = 5;
  constexpr uint32_t kTimestamp = 9;
  const uint32_t kind = in.bits(1, 0, 4);
  const std::string source = kind == kTimestamp ? "timestamp" : copy_place(in, kind, 2);
  return fmt::format("{}{} -> {}{}", kind == kImmediate ? "value " : "", source, copy_place(in, in.bits(1, 8, 4), 4),
                     in.flag(1, 16, " (64 bits)"));
}

std::string event_write(const Operands& in) {
  return event_of(in) + (in.dwords.size() >= 4 ? fmt::format(" address={:#x}", in.wide(2)) : "");
}

std::string release_mem(const Operands& in) {
  return fmt::format("{} caches={:#x} write={} address={:#x} data={:#x} int_sel={}", event_of(in), in.bits(1, 12, 13),
                     choice(in.bits(2, 29, 3), {"nothing", "data32", "data64", "gpu_clock", "system_clock", "gds"}),
                     in.wide(3), in.wide(5), in.bits(2, 24, 3));
}

std::string dma_data(const Operands& in) {
  constexpr uint32_t kFill = 2;
  constexpr uint32_t kNowhere = 2;  // a prefetch
  return fmt::format("{}{:#x} -> {} bytes={}{}", in.bits(1, 29, 2) == kFill ? "value " : "", in.wide(2),
                     in.bits(1, 20, 2) == kNowhere ? "nowhere" : fmt::format("{:#x}", in.wide(4)), in.bits(6, 0, 26),
                     in.flag(1, 31, " sync"));
}

// Both the base and the size count 256-byte lines.
std::string acquire_mem(const Operands& in) {
  const bool is_gfx9 = in.dwords.size() == 7;
  return fmt::format("address={:#x} bytes={:#x} caches={}", in.wide(4) << 8, in.wide(2) << 8,
                     is_gfx9 ? describe_flags(in[1], kGfx9CacheActions) : describe_flags(in[7], kCacheActions));
}

struct FixedLayout {
  Opcode opcode;
  size_t least_dwords;
  std::string (*describe)(const Operands&);
};

constexpr auto kFixedLayouts = std::to_array<FixedLayout>({
    {Opcode::kDispatchDirect, 5, dispatch_direct},
    {Opcode::kDispatchDirectInterleaved, 5, dispatch_direct},
    {Opcode::kSetPredication, 4, set_predication},
    {Opcode::kCondExec, 5, cond_exec},
    {Opcode::kPredExec, 2, pred_exec},
    {Opcode::kDrawIndexAuto, 3, draw_index_auto},
    {Opcode::kWriteData, 5, write_data},
    {Opcode::kWaitRegMem, 7, wait_reg_mem},
    {Opcode::kIndirectBuffer, 4, indirect_buffer},
    {Opcode::kCopyData, 6, copy_data},
    {Opcode::kEventWrite, 2, event_write},
    {Opcode::kReleaseMem, 7, release_mem},
    {Opcode::kDmaData, 7, dma_data},
    {Opcode::kAcquireMem, 7, acquire_mem},
});

// An offset, then the values of the registers from there on.
std::optional<Lines> consecutive(const Operands& in, uint32_t base) {
  if (in.dwords.size() < 3) return std::nullopt;
  Lines lines;
  uint32_t address = base + in.bits(1, 0, 16);
  for (size_t i = 2; i < in.dwords.size(); ++i) lines.push_back(in.assignment(address++, i));
  return lines;
}

// Offsets and values in turn.
std::optional<Lines> pairs(const Operands& in, uint32_t base) {
  if (in.dwords.size() % 2 == 0) return std::nullopt;
  Lines lines;
  for (size_t i = 1; i < in.dwords.size(); i += 2) lines.push_back(in.assignment(base + in.bits(i, 0, 16), i + 1));
  return lines;
}

// A count, then for every two registers a dword with both offsets, and their values.
std::optional<Lines> packed_pairs(const Operands& in, uint32_t base) {
  if (in.dwords.size() % 3 != 2) return std::nullopt;
  Lines lines;
  for (size_t i = 2; i < in.dwords.size(); i += 3) {
    lines.push_back(in.assignment(base + in.bits(i, 0, 16), i + 1));
    lines.push_back(in.assignment(base + in.bits(i, 16, 16), i + 2));
  }
  return lines;
}

struct RegisterLayout {
  Opcode opcode;
  uint32_t base;
  std::optional<Lines> (*describe)(const Operands&, uint32_t base);
};

constexpr auto kRegisterLayouts = std::to_array<RegisterLayout>({
    {Opcode::kSetShReg, reg::kShBase, consecutive},
    {Opcode::kSetShRegIndex, reg::kShBase, consecutive},
    {Opcode::kSetShRegPairs, reg::kShBase, pairs},
    {Opcode::kSetShRegPairsPacked, reg::kShBase, packed_pairs},
    {Opcode::kSetShRegPairsPackedN, reg::kShBase, packed_pairs},
    {Opcode::kSetContextReg, reg::kContextBase, consecutive},
    {Opcode::kSetContextRegPairs, reg::kContextBase, pairs},
    {Opcode::kSetContextRegPairsPacked, reg::kContextBase, packed_pairs},
    {Opcode::kSetUconfigReg, reg::kUconfigBase, consecutive},
    {Opcode::kSetUconfigRegIndex, reg::kUconfigBase, consecutive},
    {Opcode::kSetUconfigRegPairs, reg::kUconfigBase, pairs},
});

}  // namespace

std::optional<Lines> describe_operands(const Packet& packet, const ChipNames& names,
                                       std::span<const std::string> labels) {
  const Operands operands{packet.dwords, names, labels};
  const Opcode opcode = opcode_of(packet.header());
  if (const auto* layout = std::ranges::find(kRegisterLayouts, opcode, &RegisterLayout::opcode);
      layout != kRegisterLayouts.end()) {
    return layout->describe(operands, layout->base);
  }
  if (const auto* layout = std::ranges::find(kFixedLayouts, opcode, &FixedLayout::opcode);
      layout != kFixedLayouts.end()) {
    if (packet.length < layout->least_dwords) return std::nullopt;
    return Lines{layout->describe(operands)};
  }
  if (opcode == Opcode::kNop) return Lines{fmt::format("dwords={}", packet.length)};
  return hex_lines(packet.dwords.subspan(1));
}

Lines hex_lines(std::span<const uint32_t> dwords) {
  constexpr size_t kPerLine = 8;
  Lines lines((dwords.size() + kPerLine - 1) / kPerLine);
  for (size_t i = 0; i < dwords.size(); ++i) {
    lines[i / kPerLine] += fmt::format("{}{:08x}", i % kPerLine == 0 ? "" : " ", dwords[i]);
  }
  return lines;
}

}  // namespace wavemeter::pm4
