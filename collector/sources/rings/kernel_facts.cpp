#include "collector/sources/rings/kernel_facts.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace wavemeter::activity {
namespace {

constexpr uint64_t kCodePropertiesOffset = 56;
constexpr uint16_t kWave32Property = 1U << 10;
constexpr std::string_view kPoller = "__amd_rocclr_streamOpsWait";
constexpr size_t kMaxKnown = 4096;
constexpr Duration kKnownFor = std::chrono::seconds(30);

// HIP's own kernels fit several times into these limits, and what lies in VRAM is slow to read.
constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kMostPagesBack = 64;
constexpr uint64_t kMostEntries = 512;
constexpr size_t kLongestName = 256;

template <typename Entry>
std::vector<Entry> table_at(TenantMemory& memory, uint64_t address, uint64_t entries) {
  std::vector<Entry> table(std::min(entries, kMostEntries));
  if (!memory.read(address, std::as_writable_bytes(std::span(table)))) table.clear();
  return table;
}

std::string name_in(TenantMemory& memory, uint64_t base, const Elf64_Ehdr& header, uint64_t descriptor) {
  const auto segments = table_at<Elf64_Phdr>(memory, base + header.e_phoff, header.e_phnum);
  const auto segment = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (segment == segments.end()) return {};
  const auto dynamic = table_at<Elf64_Dyn>(memory, base + segment->p_vaddr, segment->p_memsz / sizeof(Elf64_Dyn));
  const auto value_of = [&](int64_t tag) {
    const auto entry = std::ranges::find(dynamic, tag, &Elf64_Dyn::d_tag);
    return entry != dynamic.end() ? entry->d_un.d_val : 0;
  };
  const auto bucket_and_symbol_counts = memory.get<std::array<uint32_t, 2>>(base + value_of(DT_HASH));
  if (!bucket_and_symbol_counts) return {};
  for (const Elf64_Sym& symbol :
       table_at<Elf64_Sym>(memory, base + value_of(DT_SYMTAB), (*bucket_and_symbol_counts)[1])) {
    if (symbol.st_value != descriptor - base || symbol.st_name >= value_of(DT_STRSZ)) continue;
    std::string name(std::min(kLongestName, value_of(DT_STRSZ) - symbol.st_name), '\0');
    if (!memory.read(base + value_of(DT_STRTAB) + symbol.st_name, std::as_writable_bytes(std::span(name)))) break;
    name.resize(std::strlen(name.c_str()));
    return name.ends_with(".kd") ? name.substr(0, name.rfind('.')) : "";
  }
  return {};
}

}  // namespace

// The loader puts a code object's ELF header at the start of a page, and its symbols and descriptors close behind.
std::string kernel_name(TenantMemory& memory, uint64_t descriptor) {
  for (uint64_t back = 0; back < kMostPagesBack; ++back) {
    const uint64_t base = (descriptor / kPageBytes - back) * kPageBytes;
    const auto header = memory.get<Elf64_Ehdr>(base);
    if (!header) break;
    if (std::memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) return name_in(memory, base, *header, descriptor);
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
