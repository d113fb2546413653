#include "emulator/node/file_tree.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "emulator/wire/messages.h"

namespace emu {
namespace {

namespace fs = std::filesystem;

// A disk hands out a freed inode number again at once, and readers tell a new queue from an old one by it.
constexpr size_t kRemovedKept = 64;

uint64_t inode_of(const fs::path& path) {
  struct stat status{};
  lstat(path.c_str(), &status);
  return status.st_ino;
}

}  // namespace

void FileTree::write(const std::string& path, std::string_view content, mode_t mode) const {
  const fs::path full = root_ / path;
  const auto create = [&] { return open(full.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode); };
  int fd = create();
  if (fd < 0 && errno == ENOENT && fs::create_directories(full.parent_path())) fd = create();
  const bool written =
      fd >= 0 && ::write(fd, content.data(), content.size()) == std::ssize(content) && fchmod(fd, mode) == 0;
  const int error = errno;
  if (fd >= 0) close(fd);
  if (!written) throw std::system_error(error, std::generic_category(), full);
}

void FileTree::update(const std::string& path, std::string_view content) {
  const std::string draft = new_attic_path();
  write(draft, content, 0444);
  renameat2(AT_FDCWD, (root_ / draft).c_str(), AT_FDCWD, (root_ / path).c_str(), RENAME_EXCHANGE);
  fs::remove(root_ / draft);
}

void FileTree::write_live(const std::string& path, std::string_view first, Reader reader) {
  write(path, first, wire::kLiveFileMode);
  readers_[inode_of(root_ / path)] = std::move(reader);
}

void FileTree::make_folder(const std::string& path) const { fs::create_directories(root_ / path); }

void FileTree::link(const std::string& path, const std::string& target) const {
  const fs::path folder = fs::path(path).parent_path();
  make_folder(folder);
  // The kernel's links end in their target's name, even where that is one of their own ancestors.
  const fs::path relative = fs::path(target).parent_path().lexically_relative(folder) / fs::path(target).filename();
  fs::create_symlink(relative, root_ / path);
}

std::string FileTree::new_attic_path() {
  if (serial_ == 0) make_folder(kAttic);
  return fmt::format("{}/{}", kAttic, ++serial_);
}

void FileTree::publish(const std::string& path, const std::function<void(const std::string&)>& fill) {
  const std::string draft = new_attic_path();
  make_folder(draft);
  fill(draft);
  if (renameat2(AT_FDCWD, (root_ / draft).c_str(), AT_FDCWD, (root_ / path).c_str(), RENAME_EXCHANGE) == 0) {
    return forget_later(draft);
  }
  remove(path);
  make_folder(fs::path(path).parent_path());
  fs::rename(root_ / draft, root_ / path);
}

void FileTree::remove(const std::string& path) {
  std::string resting_place = new_attic_path();
  if (rename((root_ / path).c_str(), (root_ / resting_place).c_str()) == 0) forget_later(std::move(resting_place));
}

void FileTree::forget_later(std::string attic_path) {
  removed_.push_back(std::move(attic_path));
  if (removed_.size() <= kRemovedKept) return;
  const fs::path oldest = root_ / removed_.front();
  removed_.pop_front();
  if (fs::is_directory(fs::symlink_status(oldest))) {
    for (const auto& entry : fs::recursive_directory_iterator(oldest)) readers_.erase(inode_of(entry));
  }
  fs::remove_all(oldest);
}

wire::Message FileTree::read_live(uint64_t inode, const Process& reader) const {
  const auto found = readers_.find(inode);
  return found == readers_.end() ? wire::Message{.code = ENOENT} : found->second(reader);
}

std::string read_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string read_line(const fs::path& path) {
  const std::string text = read_text(path);
  return text.substr(0, text.find('\n'));
}

}  // namespace emu
