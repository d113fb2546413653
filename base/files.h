#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

// Paths are plain strings. Every error names the path and carries errno.
namespace wavemeter {

// Fails with EFBIG past `limit` bytes.
Result<std::string> read_file(const std::string& path, size_t limit = size_t{1} << 20);

// A one-value sysfs or procfs file, without the white space around the value.
std::optional<std::string> read_value(const std::string& path);

template <std::integral T>
std::optional<T> read_integer(const std::string& path, int base = 10) {
  const auto text = read_value(path);
  return text ? parse_integer<T>(*text, base) : std::nullopt;
}

// Names in sorted order, without "." and "..".
Result<std::vector<std::string>> list_directory(const std::string& path);
// The same, where a directory that cannot be listed is as good as an empty one.
std::vector<std::string> names_in(const std::string& path);

Result<std::string> read_link(const std::string& path);
bool path_exists(const std::string& path);

// The latest of this thread's failures that was for want of descriptors, if there was one since the last call. For
// code that takes a file which it cannot read for one that is not there.
std::optional<Error> take_descriptor_shortage();

// Readers see the old content or the new, never a part. The file is for its owner alone.
Result<> replace_file(const std::string& path, std::string_view content);

}  // namespace wavemeter
