#include "emulator/tenant/blank_kernels.h"

#include <elf.h>

#include "emulator/wire/connection.h"

namespace emu {
namespace {

using wire::bytes_of;

constexpr uint8_t kHsaAbi = 64;
constexpr uint8_t kCodeObjectV4 = 2;
constexpr uint64_t kAlignment = 64;
constexpr uint64_t kPageBytes = 4096;
constexpr uint16_t kSegments = 2;

enum Section : uint16_t { kDynsym = 1, kHash, kDynstr, kRodata, kDynamic, kSymtab, kStrtab, kShstrtab };

// A file that is loaded whole, so that an offset is also an address.
struct File {
  Elf64_Shdr& add(std::string_view name, uint32_t type, std::string_view content, bool loaded = true) {
    bytes.resize((bytes.size() + kAlignment - 1) / kAlignment * kAlignment);
    sections.push_back({.sh_name = static_cast<uint32_t>(section_names.size()),
                        .sh_type = type,
                        .sh_flags = loaded ? SHF_ALLOC : 0U,
                        .sh_addr = loaded ? bytes.size() : 0,
                        .sh_offset = bytes.size(),
                        .sh_size = content.size(),
                        .sh_addralign = kAlignment});
    bytes += content;
    section_names.append(name) += '\0';
    return sections.back();
  }
  void add_symbols(std::string_view name, uint32_t type, const std::vector<Elf64_Sym>& symbols, Section strings) {
    Elf64_Shdr& table = add(name, type, bytes_of(symbols), type == SHT_DYNSYM);
    table.sh_link = strings;
    table.sh_info = 1;
    table.sh_entsize = sizeof(Elf64_Sym);
  }
  void overwrite(size_t offset, std::string_view content) { bytes.replace(offset, content.size(), content); }

  std::string bytes = std::string(sizeof(Elf64_Ehdr) + kSegments * sizeof(Elf64_Phdr), '\0');
  std::vector<Elf64_Shdr> sections{1};
  std::string section_names = std::string(1, '\0');
};

Elf64_Phdr segment(uint32_t type, uint64_t begin, uint64_t end, uint64_t alignment) {
  return {type, PF_R, begin, begin, begin, end - begin, end - begin, alignment};
}

}  // namespace

std::string blank_kernels(const std::vector<std::string>& names, uint32_t elf_machine, uint32_t wave_size) {
  std::string strings(1, '\0');
  std::vector<Elf64_Sym> symbols(1);
  // One bucket, whose chain goes from the last symbol to the first.
  std::vector<uint32_t> hash = {1, static_cast<uint32_t>(names.size() + 1), static_cast<uint32_t>(names.size()), 0};
  for (const std::string& name : names) {
    hash.push_back(static_cast<uint32_t>(symbols.size() - 1));
    symbols.push_back({.st_name = static_cast<uint32_t>(strings.size()),
                       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                       .st_shndx = kRodata,
                       .st_size = sizeof(KernelDescriptor)});
    strings += name + ".kd" + '\0';
  }

  File file;
  file.add_symbols(".dynsym", SHT_DYNSYM, symbols, kDynstr);
  file.add(".hash", SHT_HASH, bytes_of(hash)).sh_link = kDynsym;
  file.add(".dynstr", SHT_STRTAB, strings);
  file.add(".rodata", SHT_PROGBITS, bytes_of(std::vector(names.size(), KernelDescriptor(wave_size))));
  const auto address_of = [&](Section section) { return file.sections[section].sh_offset; };
  for (size_t at = 1; at < symbols.size(); ++at) {
    symbols[at].st_value = address_of(kRodata) + (at - 1) * sizeof(KernelDescriptor);
  }
  file.overwrite(address_of(kDynsym), bytes_of(symbols));
  const std::vector<Elf64_Dyn> dynamic = {{DT_SYMTAB, {address_of(kDynsym)}}, {DT_HASH, {address_of(kHash)}},
                                          {DT_STRTAB, {address_of(kDynstr)}}, {DT_STRSZ, {strings.size()}},
                                          {DT_SYMENT, {sizeof(Elf64_Sym)}},   {DT_NULL, {0}}};
  file.add(".dynamic", SHT_DYNAMIC, bytes_of(dynamic)).sh_link = kDynstr;
  const uint64_t loaded_bytes = file.bytes.size();
  file.add_symbols(".symtab", SHT_SYMTAB, symbols, kStrtab);
  file.add(".strtab", SHT_STRTAB, strings, /*loaded=*/false);
  file.add(".shstrtab", SHT_STRTAB, file.section_names + ".shstrtab" + '\0', /*loaded=*/false);
  file.bytes.resize((file.bytes.size() + kAlignment - 1) / kAlignment * kAlignment);

  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, kHsaAbi, kCodeObjectV4},
      .e_type = ET_DYN,
      .e_machine = EM_AMDGPU,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof(Elf64_Ehdr),
      .e_shoff = file.bytes.size(),
      .e_flags = elf_machine,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = kSegments,
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(file.sections.size()),
      .e_shstrndx = kShstrtab};
  file.overwrite(0, bytes_of(header));
  file.overwrite(header.e_phoff, bytes_of(std::array{segment(PT_LOAD, 0, loaded_bytes, kPageBytes),
                                                     segment(PT_DYNAMIC, address_of(kDynamic), loaded_bytes, 8)}));
  return file.bytes + std::string(bytes_of(file.sections));
}

}  // namespace emu
