#include "emulator/preload/known_kernels.h"

#include <array>

#include "emulator/preload/code_object.h"
#include "emulator/preload/gpu_memory.h"
#include "emulator/wire/connection.h"

namespace emu::preload {
namespace {

constexpr uint32_t kRocrGroupSize = 64;
constexpr uint64_t kLongestPattern = 128;

template <typename T>
std::optional<T> arguments_of(const wire::Kernel& kernel) {
  T arguments{};
  return try_to_read(kernel.arguments, &arguments, sizeof arguments) ? std::optional(arguments) : std::nullopt;
}

// The arguments of ROCr's kernels are those of its amd_blit_kernel.h. A copy goes in phases; each mark is where one
// begins, and the last is the end.
template <size_t Marks>
struct RocrCopy {
  struct Mark {
    uint64_t source, destination;
  };
  std::array<Mark, Marks> marks;
  uint32_t work_items;
};

struct RocrFill {
  uint64_t begin, second_phase, end;
  uint32_t value, work_items;
};

// Those of HIP's are in its blitcl.cpp.
struct HipCopy {
  uint64_t source, destination, size;
};

struct HipFill {
  uint64_t begin, pattern;
  uint32_t elements, element_bytes;
  uint64_t end;
};

template <size_t Marks>
std::optional<Transfer> rocr_copy(const wire::Kernel& kernel, bool aligned) {
  const auto copy = arguments_of<RocrCopy<Marks>>(kernel);
  if (!copy || copy->work_items != kernel.grid[0]) return std::nullopt;
  const auto first = copy->marks.front();
  if (aligned != (first.source % 4 == first.destination % 4)) return std::nullopt;
  uint64_t end = first.source;
  for (const auto& mark : copy->marks) {
    if (mark.source < end || mark.source - first.source != mark.destination - first.destination) return std::nullopt;
    end = mark.source;
  }
  return Transfer{.destination = first.destination, .size = end - first.source, .source = first.source};
}

std::optional<Transfer> rocr_fill(const wire::Kernel& kernel) {
  const auto fill = arguments_of<RocrFill>(kernel);
  if (!fill || fill->work_items != kernel.grid[0]) return std::nullopt;
  if (fill->second_phase < fill->begin || fill->end < fill->second_phase) return std::nullopt;
  return Transfer{
      .destination = fill->begin, .size = fill->end - fill->begin, .pattern = std::string(wire::bytes_of(fill->value))};
}

std::optional<Transfer> hip_copy(const wire::Kernel& kernel) {
  const auto copy = arguments_of<HipCopy>(kernel);
  if (!copy) return std::nullopt;
  return Transfer{.destination = copy->destination, .size = copy->size, .source = copy->source};
}

std::optional<Transfer> hip_fill(const wire::Kernel& kernel) {
  const auto fill = arguments_of<HipFill>(kernel);
  const uint64_t bytes = fill ? uint64_t{fill->elements} * fill->element_bytes : 0;
  if (!fill || bytes == 0 || bytes > kLongestPattern) return std::nullopt;
  Transfer transfer{.destination = fill->begin, .size = fill->end - fill->begin, .pattern = std::string(bytes, '\0')};
  if (!try_to_read(fill->pattern, transfer.pattern.data(), bytes)) return std::nullopt;
  return transfer;
}

}  // namespace

KnownKernel recognise(const Packet& dispatch) {
  const wire::Kernel kernel = dispatch.kernel();
  // ROCr's kernels are in no code object. They are known by their packet, and by arguments that agree with it.
  if (dispatch.has_rocrs_header() && kernel.group[0] == kRocrGroupSize) {
    if (auto copy = rocr_copy<5>(kernel, /*aligned=*/true)) return {"rocr:copy_aligned", std::move(copy)};
    if (auto copy = rocr_copy<3>(kernel, /*aligned=*/false)) return {"rocr:copy_misaligned", std::move(copy)};
    if (auto fill = rocr_fill(kernel)) return {"rocr:fill", std::move(fill)};
  }
  KnownKernel known{.name = kernel_name(kernel.code)};
  if (known.name == "__amd_rocclr_copyBuffer") known.transfer = hip_copy(kernel);
  if (known.name == "__amd_rocclr_fillBufferAligned") known.transfer = hip_fill(kernel);
  if (known.name == "__amd_rocclr_streamOpsWait") known.poll = arguments_of<Poll>(kernel);
  return known;
}

bool Poll::is_over() const {
  enum Comparison : uint64_t { kAtLeast, kEqual, kAnd, kNor };
  const uint64_t width = narrow_word != 0 ? UINT32_MAX : UINT64_MAX;
  uint64_t word = 0;
  if (!try_to_read(narrow_word != 0 ? narrow_word : wide_word, &word, narrow_word != 0 ? 4 : 8)) return true;
  const uint64_t wanted = value & width;
  switch (comparison) {
    case kAtLeast:
      return (word & mask) >= wanted;
    case kEqual:
      return (word & mask) == wanted;
    case kAnd:
      return (word & mask & wanted) != 0;
    default:
      return (~(word | wanted) & mask & width) != 0;
  }
}

}  // namespace emu::preload
