#include "emulator/gpu/interpreter.h"

#include <algorithm>
#include <bit>

#include "emulator/gpu/violation.h"

namespace emu {
namespace {

enum Opcode : uint32_t {
  kNop = 0x10,
  kPredExec = 0x23,
  kCopyData = 0x40,
  kEventWrite = 0x46,
  kAcquireMem = 0x58,
  kSetShReg = 0x76,
  kSetUconfigReg = 0x79,
};

constexpr uint32_t kShBase = 0x2C00;
constexpr uint32_t kShRegisters = 0x400;
constexpr uint32_t kUconfigBase = 0xC000;
constexpr uint32_t kUconfigRegisters = 0x4000;
constexpr uint32_t kCsPartialFlush = 0x407;

using Body = std::span<const uint32_t>;

class Interpreter {
 public:
  explicit Interpreter(const Executor& executor) : gpu_(executor), all_xccs_((1U << executor.xccs) - 1) {}

  std::vector<wire::Store> run(Body dwords) {
    for (size_t at = 0; at < dwords.size();) {
      try {
        at += run_packet(dwords, at);
      } catch (const MemoryViolation& violation) {
        reject<MemoryViolation>("dword {}: {}", at, violation.what());
      } catch (const Violation& violation) {
        reject("dword {}: {}", at, violation.what());
      }
    }
    if (!gpu_.counters.restore_broadcast()) reject("the buffer leaves GRBM_GFX_INDEX pointing at one unit");
    check_stores_are_distinct();
    return std::move(stores_);
  }

 private:
  // Returns the packet's length.
  size_t run_packet(Body dwords, size_t at) {
    const uint32_t header = dwords[at];
    if (header >> 30 != 3) reject("{:#010x} is no type 3 header", header);
    const size_t length = (header >> 16 & 0x3FFF) + 2;
    if (length > dwords.size() - at) reject("the packet runs past the end of the buffer");
    if (at >= predicate_end_) xcc_mask_ = all_xccs_;
    if (at < predicate_end_ && at + length > predicate_end_) reject("PRED_EXEC ends inside this packet");
    const Body body = dwords.subspan(at + 1, length - 1);
    const uint32_t opcode = header >> 8 & 0xFF;
    if (opcode == kPredExec) {
      predicate(body, at, dwords.size());
    } else {
      execute(opcode, body);
    }
    return length;
  }

  void execute(uint32_t opcode, Body body) {
    switch (opcode) {
      case kNop:
        return;
      case kSetShReg:
        return set_registers(body, kShBase, kShRegisters);
      case kSetUconfigReg:
        return set_registers(body, kUconfigBase, kUconfigRegisters);
      case kEventWrite:
        if (body.size() != 1 || body[0] != kCsPartialFlush) reject("EVENT_WRITE is not CS_PARTIAL_FLUSH");
        return;
      case kCopyData:
        return copy(body);
      case kAcquireMem:
        return acquire(body);
      default:
        reject("unknown opcode {:#04x}", opcode);
    }
  }

  void predicate(Body body, size_t at, size_t buffer_size) {
    if (gpu_.xccs == 1) reject("PRED_EXEC on a GPU with one XCC");
    if (body.size() != 1 || at < predicate_end_) reject("PRED_EXEC is malformed or nested");
    xcc_mask_ = body[0] >> 24;
    predicate_end_ = at + 2 + (body[0] & 0x3FFF);
    if (xcc_mask_ == 0 || xcc_mask_ > all_xccs_) reject("PRED_EXEC mask {:#x} names no XCC of this GPU", xcc_mask_);
    if (predicate_end_ > buffer_size) reject("PRED_EXEC runs past the end of the buffer");
  }

  void set_registers(Body body, uint32_t base, uint32_t count) {
    if (body.size() < 2 || body[0] >= count) reject("register offset {:#x} is outside the packet's range", body[0]);
    for (uint32_t i = 1; i < body.size(); ++i) gpu_.counters.write(xcc_mask_, base + body[0] + i - 1, body[i]);
  }

  void copy(Body body) {
    if (body.size() != 5 || body[0] != gpu_.board.generation().copy_control || body[2] != 0) {
      reject("COPY_DATA is not a 32-bit copy from a register to memory on {}", gpu_.board.chip.name);
    }
    if (!std::has_single_bit(xcc_mask_)) reject("COPY_DATA without PRED_EXEC: several XCCs would write one address");
    const uint64_t address = uint64_t{body[4]} << 32 | body[3];
    if (address % 4 != 0) reject("COPY_DATA to the unaligned address {:#x}", address);
    gpu_.memory.check(gpu_.gpu_id, address, 4, Access::kWrite, "the result buffer");
    stores_.push_back({address, gpu_.counters.read(std::countr_zero(xcc_mask_), body[1])});
  }

  void acquire(Body body) const {
    if (body.size() != gpu_.board.generation().acquire_dwords) reject("ACQUIRE_MEM has the wrong length for this GPU");
    const uint64_t base = (uint64_t{body[4]} << 32 | body[3]) << 8;
    // ROCr itself asks for the whole address space.
    if (base != 0) gpu_.memory.check(gpu_.gpu_id, base, uint64_t{body[1]} << 8, Access::kRead, "the ACQUIRE_MEM range");
  }

  void check_stores_are_distinct() const {
    const auto out_of_order = [](const wire::Store& a, const wire::Store& b) { return a.address >= b.address; };
    std::span<const wire::Store> stores = stores_;
    const bool overwrites = gpu_.board.generation().read_overwrites_first_cell && stores.size() >= 4 &&
                            stores[0].address == stores[2].address && stores[1].address == stores[3].address;
    if (overwrites) stores = stores.subspan(2);
    if (std::ranges::adjacent_find(stores, out_of_order) == stores.end()) return;
    std::vector<wire::Store> sorted(stores.begin(), stores.end());
    std::ranges::sort(sorted, {}, &wire::Store::address);
    const auto twice = std::ranges::adjacent_find(sorted, out_of_order);
    if (twice != sorted.end()) reject("two COPY_DATA packets write {:#x}", twice->address);
  }

  const Executor& gpu_;
  uint32_t all_xccs_;
  uint32_t xcc_mask_ = 0;
  size_t predicate_end_ = 0;
  std::vector<wire::Store> stores_;
};

}  // namespace

std::vector<wire::Store> run_pm4(const Executor& executor, std::span<const uint32_t> dwords) {
  executor.counters.submissions.dwords += dwords.size();
  executor.counters.restore_broadcast();  // a rejected buffer must not taint the next
  return Interpreter(executor).run(dwords);
}

}  // namespace emu
