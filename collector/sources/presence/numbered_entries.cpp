#include "collector/sources/presence/numbered_entries.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/fd.h"
#include "base/text.h"

namespace wavemeter::activity {

Result<> list_numbered(const std::string& path, std::vector<NumberedEntry>& out, std::string_view prefix) {
  out.clear();
  const UniqueFd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return fail_errno(path, errno);
  alignas(dirent64) std::array<char, 8192> buffer;
  while (const ssize_t size = ::getdents64(directory.get(), buffer.data(), buffer.size())) {
    if (size < 0) return fail_errno(path, errno);
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      offset += entry->d_reclen;
      const std::string_view name = entry->d_name;
      if (!name.starts_with(prefix)) continue;
      if (const auto number = parse_integer<int32_t>(name.substr(prefix.size())))
        out.push_back({*number, entry->d_ino});
    }
  }
  std::ranges::sort(out, {}, &NumberedEntry::number);
  return {};
}

const NumberedEntry* find_numbered(const std::vector<NumberedEntry>& entries, int32_t number) {
  const auto found = std::ranges::lower_bound(entries, number, {}, &NumberedEntry::number);
  return found != entries.end() && found->number == number ? &*found : nullptr;
}

}  // namespace wavemeter::activity
