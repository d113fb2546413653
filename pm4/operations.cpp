#include "pm4/operations.h"

#include <algorithm>

#include "pm4/opcodes.h"
#include "pm4/registers.h"

namespace wavemeter::pm4 {
namespace {

constexpr uint32_t kCsPartialFlush = 0x407;
constexpr uint32_t kWriteBackAndInvalidate = 0x28C40000;
constexpr uint32_t kWriteBackL2 = 0x00018000;
constexpr uint32_t kPollInterval = 0x10;
constexpr unsigned kXccMaskShift = 24;

class Encoder {
 public:
  Encoder(const Generation& generation, std::vector<uint32_t>& out) : generation_(generation), out_(out) {}

  void operator()(const WriteRegister& write) {
    if (write.address < reg::kUconfigBase) {
      append(Opcode::kSetShReg, {write.address - reg::kShBase, write.value});
    } else {
      append(Opcode::kSetUconfigReg, {write.address - reg::kUconfigBase, write.value});
    }
  }
  void operator()(const CopyRegister& copy) {
    append(Opcode::kCopyData,
           {generation_.copy_control, copy.address, 0, low_half(copy.destination), high_half(copy.destination)});
  }
  void operator()(const PartialFlush& /*flush*/) { append(Opcode::kEventWrite, {kCsPartialFlush}); }
  void operator()(const AcquireMemory& acquire) {
    const uint32_t low = low_half(acquire.first_line);
    const uint32_t high = high_half(acquire.first_line);
    if (generation_.has_short_acquire) {
      append(Opcode::kAcquireMem, {kWriteBackAndInvalidate, acquire.lines, 0, low, high, kPollInterval});
    } else {
      append(Opcode::kAcquireMem, {0, acquire.lines, 0, low, high, kPollInterval, kWriteBackL2});
    }
  }
  void operator()(const RunOnXccs& run) {
    append(Opcode::kPredExec, {uint32_t{run.mask} << kXccMaskShift | run.dwords});
  }

 private:
  void append(Opcode opcode, std::initializer_list<uint32_t> body) {
    out_.push_back(packet_header(opcode, static_cast<uint32_t>(body.size())));
    out_.insert(out_.end(), body);
  }

  const Generation& generation_;
  std::vector<uint32_t>& out_;
};

// Reads the operands and ignores every constant.
std::optional<Operation> read_operands(std::span<const uint32_t> packet) {
  const auto dword = [&](size_t index) { return index < packet.size() ? packet[index] : 0; };
  switch (opcode_of(dword(0))) {
    case Opcode::kSetShReg:
      return WriteRegister{reg::kShBase + dword(1), dword(2)};
    case Opcode::kSetUconfigReg:
      return WriteRegister{reg::kUconfigBase + dword(1), dword(2)};
    case Opcode::kCopyData:
      return CopyRegister{dword(2), join_halves(dword(4), dword(5))};
    case Opcode::kEventWrite:
      return PartialFlush{};
    case Opcode::kAcquireMem:
      return AcquireMemory{join_halves(dword(4), dword(5)), dword(2)};
    case Opcode::kPredExec:
      return RunOnXccs{static_cast<uint8_t>(dword(1) >> kXccMaskShift), dword(1) & RunOnXccs::kMaxDwords};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<uint32_t> encode(const Generation& generation, std::span<const Operation> operations) {
  std::vector<uint32_t> stream;
  Encoder encoder(generation, stream);
  for (const Operation& operation : operations) std::visit(encoder, operation);
  return stream;
}

std::optional<Operation> decode_operation(const Generation& generation, std::span<const uint32_t> packet) {
  const auto operation = read_operands(packet);
  if (!operation || !std::ranges::equal(encode(generation, {&*operation, 1}), packet)) return std::nullopt;
  return operation;
}

}  // namespace wavemeter::pm4
