#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "emulator/wire/connection.h"

namespace emu {

struct Process;

// Files that behave as sysfs does: folders come and go in one step, inode numbers do not return soon, and live files
// are made up when they are opened. Paths are relative to the root. Failures throw.
class FileTree {
 public:
  // The content, or an errno value.
  using Reader = std::function<wire::Message(const Process&)>;

  explicit FileTree(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }
  void write(const std::string& path, std::string_view content, mode_t mode = 0644) const;
  // Readers see the old content or the new. A file that has gone stays gone.
  void update(const std::string& path, std::string_view content);
  // Programs without the preload library see `first`.
  void write_live(const std::string& path, std::string_view first, Reader reader);
  void make_folder(const std::string& path) const;
  // Both ends are in the tree, so that it can be mounted anywhere.
  void link(const std::string& path, const std::string& target) const;
  // Has `fill` fill a folder elsewhere, which then takes the place of `path`.
  void publish(const std::string& path, const std::function<void(const std::string&)>& fill);
  void remove(const std::string& path);

  wire::Message read_live(uint64_t inode, const Process& reader) const;

  static constexpr const char* kAttic = "attic";

 private:
  std::string new_attic_path();
  void forget_later(std::string attic_path);

  std::filesystem::path root_;
  std::unordered_map<uint64_t, Reader> readers_;
  std::deque<std::string> removed_;
  uint64_t serial_ = 0;
};

// Empty where it cannot be read.
std::string read_text(const std::filesystem::path& path);
std::string read_line(const std::filesystem::path& path);

}  // namespace emu
