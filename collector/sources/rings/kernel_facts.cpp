#include "collector/sources/rings/kernel_facts.h"

#include <elf.h>

#include <array>

#include "collector/sources/rings/mappings.h"
#include "collector/sources/rings/symbols.h"

namespace wavemeter::activity {
namespace {

constexpr uint64_t kCodePropertiesOffset = 56;
constexpr uint16_t kWave32Property = 1U << 10;
constexpr std::string_view kPoller = "__amd_rocclr_streamOpsWait";
constexpr size_t kMaxKnown = 4096;
constexpr Duration kKnownFor = std::chrono::seconds(30);

// HIP's own kernels fit several times into these limits, and what lies in VRAM is slow to read.
constexpr uint64_t kMostPagesBack = 64;
constexpr size_t kMostTableBytes = 16384;

}  // namespace

// The loader puts a code object's ELF header at the start of a page, and its symbols and descriptors close behind.
std::string kernel_name(TenantMemory& memory, uint64_t descriptor) {
  for (uint64_t back = 0; back < kMostPagesBack; ++back) {
    const uint64_t base = (descriptor / kPageBytes - back) * kPageBytes;
    const auto magic = memory.get<std::array<char, SELFMAG>>(base);
    if (!magic) break;
    if (std::string_view(magic->data(), SELFMAG) != ELFMAG) continue;
    return std::string(Symbols(memory, base, Symbols::Layout::kLoaded, kMostTableBytes).kernel_at(descriptor - base));
  }
  return {};
}

std::optional<bool> KernelFacts::is_wave32(TenantMemory& memory, uint64_t kernel) {
  if (const auto known = wave32_.find(kernel); known != wave32_.end()) return known->second;
  const auto properties = memory.get<uint16_t>(kernel + kCodePropertiesOffset);
  if (!properties) return std::nullopt;
  if (wave32_.size() == kMaxKnown) wave32_.clear();
  return wave32_[kernel] = (*properties & kWave32Property) != 0;
}

bool KernelFacts::is_poller(TenantMemory& memory, uint64_t kernel) {
  if (pollers_.size() == kMaxKnown) pollers_.clear();
  const auto [known, is_new] = pollers_.try_emplace(kernel);
  if (is_new) known->second = kernel_name(memory, kernel) == kPoller;
  return known->second;
}

void KernelFacts::expire(TimePoint now) {
  if (now - cleared_ > kKnownFor) {
    wave32_.clear();
    pollers_.clear();
    cleared_ = now;
  }
}

}  // namespace wavemeter::activity
