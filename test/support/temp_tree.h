#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>

namespace wavemeter::testing {

// A scratch directory built from one expression, so that a test shows its own input.
class TempTree {
 public:
  TempTree(std::initializer_list<std::pair<std::string, std::string>> files = {})
      : root_(std::filesystem::temp_directory_path() / "wavemeter-XXXXXX") {
    if (::mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
    for (const auto& [name, content] : files) write(name, content);
  }
  TempTree(const TempTree&) = delete;
  TempTree& operator=(const TempTree&) = delete;
  ~TempTree() { std::filesystem::remove_all(root_); }

  const std::string& root() const { return root_; }
  std::string path(const std::string& name) const { return root_ + "/" + name; }

  void write(const std::string& name, const std::string& content) const {
    std::ofstream(make_room_for(name), std::ios::binary) << content;
  }
  void link(const std::string& name, const std::string& target) const {
    remove(name);
    std::filesystem::create_symlink(target, make_room_for(name));
  }
  void remove(const std::string& name) const { std::filesystem::remove_all(path(name)); }

 private:
  std::filesystem::path make_room_for(const std::string& name) const {
    std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    return file;
  }

  std::string root_;
};

}  // namespace wavemeter::testing
