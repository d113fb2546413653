#include "emulator/preload/code_object.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/preload/gpu_memory.h"

namespace emu::preload {
namespace {

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kLargestImage = uint64_t{16} << 20;  // up to its descriptors
constexpr std::string_view kDescriptorSuffix = ".kd";

// Empty unless all of them can be read.
template <typename T>
std::vector<T> read_array(uint64_t address, uint64_t count) {
  std::vector<T> items(count <= kLargestImage / sizeof(T) ? count : 0);
  if (!try_to_read(address, items.data(), items.size() * sizeof(T))) items.clear();
  return items;
}

struct Image {
  uint64_t base;
  Elf64_Ehdr header;
};

// A loaded code object begins on a page with its ELF header. Its symbols follow, and then its descriptors.
std::optional<Image> image_before(uint64_t address) {
  Image image{.base = address / kPageBytes * kPageBytes};
  for (; address - image.base < kLargestImage; image.base -= kPageBytes) {
    if (!try_to_read(image.base, &image.header, sizeof image.header)) break;
    if (!std::equal(ELFMAG, &ELFMAG[SELFMAG], image.header.e_ident)) continue;
    return image.header.e_machine == EM_AMDGPU ? std::optional(image) : std::nullopt;
  }
  return std::nullopt;
}

std::map<int64_t, uint64_t> dynamic_section(const Image& image) {
  std::map<int64_t, uint64_t> values;
  for (const auto& segment : read_array<Elf64_Phdr>(image.base + image.header.e_phoff, image.header.e_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto& entry : read_array<Elf64_Dyn>(image.base + segment.p_vaddr, segment.p_memsz / sizeof(Elf64_Dyn))) {
      values[entry.d_tag] = entry.d_un.d_val;
    }
  }
  return values;
}

}  // namespace

std::string kernel_name(uint64_t descriptor) {
  const auto image = image_before(descriptor);
  if (!image) return "";
  auto dynamic = dynamic_section(*image);
  uint32_t symbols = 0;  // the second word of the hash table
  if (!dynamic.contains(DT_HASH) || !try_to_read(image->base + dynamic[DT_HASH] + 4, &symbols, sizeof symbols))
    return "";
  const auto strings = read_array<char>(image->base + dynamic[DT_STRTAB], dynamic[DT_STRSZ]);
  for (const auto& symbol : read_array<Elf64_Sym>(image->base + dynamic[DT_SYMTAB], symbols)) {
    if (image->base + symbol.st_value != descriptor || symbol.st_name >= strings.size()) continue;
    const auto first = strings.begin() + symbol.st_name;
    const std::string_view name(first, std::find(first, strings.end(), '\0'));
    if (name.ends_with(kDescriptorSuffix)) return std::string(name.substr(0, name.size() - kDescriptorSuffix.size()));
  }
  return "";
}

}  // namespace emu::preload
