#include "collector/sources/rings/symbols.h"

#include <gelf.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>

#include "collector/sources/rings/mappings.h"

namespace wavemeter::activity {
namespace {

constexpr uint64_t kLargestObject = uint64_t{2} << 30;
constexpr size_t kMostSegments = (kPageBytes - sizeof(Elf64_Ehdr)) / sizeof(Elf64_Phdr);
constexpr size_t kLongestName = 16384;
constexpr size_t kMostAliases = 8;
constexpr std::string_view kDescriptorSuffix = ".kd";

// A copy of a tenant's object for libelf, of which only the parts that are asked for are fetched, since the rest may be
// large and lie in VRAM. It goes by segments: a loaded object has no sections.
class Image {
 public:
  Image(TenantMemory& memory, uint64_t address, Symbols::Layout layout)
      : memory_(memory),
        address_(address),
        layout_(layout),
        bytes_(::mmap(nullptr, kLargestObject, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                      0)) {
    [[maybe_unused]] static const unsigned kVersion = ::elf_version(EV_CURRENT);
    if (bytes_ == MAP_FAILED || !fetch(0, sizeof(Elf64_Ehdr))) return;
    Elf64_Ehdr& header = *static_cast<Elf64_Ehdr*>(bytes_);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    const bool is_usual = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
                          header.e_phnum <= kMostSegments && header.e_phoff >= sizeof header;
    if (!is_usual || !fetch(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) return;
    elf_ = ::elf_memory(static_cast<char*>(bytes_), kLargestObject);
    GElf_Phdr segment;
    for (int index = 0; index < header.e_phnum && ::gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
      segments_.push_back(segment);
    }
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    ::elf_end(elf_);
    if (bytes_ != MAP_FAILED) ::munmap(bytes_, kLargestObject);
  }

  // By tag.
  std::map<int64_t, uint64_t> dynamic_entries() {
    std::map<int64_t, uint64_t> entries;
    const auto segment = std::ranges::find(segments_, PT_DYNAMIC, &GElf_Phdr::p_type);
    if (segment == segments_.end()) return entries;
    Elf_Data* const data = table(segment->p_vaddr, std::min(segment->p_filesz, kPageBytes), ELF_T_DYN);
    GElf_Dyn entry;
    for (int index = 0; ::gelf_getdyn(data, index, &entry) != nullptr && entry.d_tag != DT_NULL; ++index) {
      // glibc adds a library's address to these.
      entries[entry.d_tag] = entry.d_un.d_val - (entry.d_un.d_val >= address_ ? address_ : 0);
    }
    return entries;
  }

  // As much of it as its segment holds, or null.
  Elf_Data* table(uint64_t start, uint64_t size, Elf_Type type) {
    for (const GElf_Phdr& segment : segments_) {
      const uint64_t within = start - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || within >= segment.p_filesz) continue;
      const uint64_t offset = layout_ == Symbols::Layout::kLoaded ? start : segment.p_offset + within;
      size = std::min(size, segment.p_filesz - within);
      size -= size % ::gelf_fsize(elf_, type, 1, EV_CURRENT);
      if (offset < sizeof(Elf64_Ehdr) || !fetch(offset, size)) break;
      return ::elf_getdata_rawchunk(elf_, static_cast<int64_t>(offset), size, type);
    }
    return nullptr;
  }

 private:
  bool fetch(uint64_t offset, uint64_t size) {
    return offset < kLargestObject && size <= kLargestObject - offset &&
           memory_.read(address_ + offset, {static_cast<std::byte*>(bytes_) + offset, size});
  }

  TenantMemory& memory_;
  uint64_t address_;
  Symbols::Layout layout_;
  void* bytes_;
  Elf* elf_ = nullptr;
  std::vector<GElf_Phdr> segments_;
};

}  // namespace

Symbols::Symbols(TenantMemory& memory, uint64_t address, Layout layout, size_t most_bytes) {
  Image image(memory, address, layout);
  std::map<int64_t, uint64_t> dynamic = image.dynamic_entries();
  // Nothing states the table's size, but it ends where another begins.
  const uint64_t start = dynamic[DT_SYMTAB];
  uint64_t size = most_bytes;
  for (const int64_t tag : {DT_HASH, DT_GNU_HASH, DT_STRTAB, DT_VERSYM}) {
    if (dynamic[tag] > start) size = std::min(size, dynamic[tag] - start);
  }
  const Elf_Data* const names = image.table(dynamic[DT_STRTAB], std::min(dynamic[DT_STRSZ], most_bytes), ELF_T_BYTE);
  if (names == nullptr || names->d_size == 0) return;
  names_.assign(static_cast<const char*>(names->d_buf), names->d_size);
  Elf_Data* const table = image.table(start, size, ELF_T_SYM);
  GElf_Sym symbol;
  for (int index = 0; ::gelf_getsym(table, index, &symbol) != nullptr; ++index) {
    const bool is_data = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
    if (is_data && symbol.st_name < names_.size()) symbols_.push_back({symbol.st_value, symbol.st_name});
  }
  std::ranges::sort(symbols_, {}, &Symbol::value);
}

std::string_view Symbols::name_of(const Symbol& symbol) const {
  const std::string_view rest = std::string_view(names_).substr(symbol.name, kLongestName);
  const size_t end = rest.find('\0');
  return end != std::string_view::npos ? rest.substr(0, end) : "";
}

std::optional<uint64_t> Symbols::value_of(std::string_view name) const {
  const auto found = std::ranges::find_if(symbols_, [&](const Symbol& symbol) {
    return names_.compare(symbol.name, name.size(), name) == 0 && names_[symbol.name + name.size()] == '\0';
  });
  return found != symbols_.end() ? std::optional(found->value) : std::nullopt;
}

std::string_view Symbols::kernel_at(uint64_t offset) const {
  const auto [first, last] = std::ranges::equal_range(symbols_, offset, {}, &Symbol::value);
  for (const Symbol& symbol : std::span(first, std::min<size_t>(last - first, kMostAliases))) {
    const std::string_view name = name_of(symbol);
    if (name.ends_with(kDescriptorSuffix)) return name.substr(0, name.size() - kDescriptorSuffix.size());
  }
  return {};
}

}  // namespace wavemeter::activity
