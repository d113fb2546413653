#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

#include "base/fd.h"

namespace wavemeter {
namespace {

thread_local std::optional<Error> descriptor_shortage;

Failure cannot_open(const std::string& path, int code) {
  Failure failure = fail_errno(path, code);
  if (code == EMFILE || code == ENFILE) descriptor_shortage = failure.value();
  return failure;
}

}  // namespace

std::optional<Error> take_descriptor_shortage() { return std::exchange(descriptor_shortage, std::nullopt); }

Result<std::string> read_file(const std::string& path, size_t limit) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return cannot_open(path, errno);
  std::string content;
  std::array<char, 8192> chunk;
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), chunk.data(), chunk.size()));
    if (count < 0) return fail_errno(path, errno);
    if (count == 0) return content;
    content.append(chunk.data(), static_cast<size_t>(count));
    if (content.size() > limit) return Failure(Error{fmt::format("{}: larger than {} bytes", path, limit), EFBIG});
  }
}

std::optional<std::string> read_value(const std::string& path) {
  const auto content = read_file(path);
  if (!content) return std::nullopt;
  return std::string(trim(*content));
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  DIR* directory = ::opendir(path.c_str());
  if (directory == nullptr) return cannot_open(path, errno);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(directory);
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> names_in(const std::string& path) {
  return list_directory(path).value_or(std::vector<std::string>());
}

Result<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  if (length < 0) return fail_errno(path, errno);
  return std::string(target.data(), static_cast<size_t>(length));
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

Result<> replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  const UniqueFd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) return fail_errno(draft, errno);
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file.get(), content.data(), content.size()));
    if (count < 0) return fail_errno(draft, errno);
    content.remove_prefix(static_cast<size_t>(count));
  }
  if (std::rename(draft.c_str(), path.c_str()) != 0) return fail_errno(path, errno);
  return {};
}

}  // namespace wavemeter
