#pragma once

#include <filesystem>

#include "emulator/wire/connection.h"

namespace emu {

// The directory of a node that this process runs. At the end only `state` and `truth.json` stay, and of a temporary
// directory nothing.
class StateDir {
 public:
  // Makes a temporary one if `path` is empty. Throws if it is in use, or holds files that are not the emulator's.
  explicit StateDir(const std::string& path);
  StateDir(const StateDir&) = delete;
  StateDir& operator=(const StateDir&) = delete;
  ~StateDir();

  const std::filesystem::path& path() const { return path_; }
  const wire::Connection& listener() const { return listener_; }

 private:
  void claim() const;
  void clear() const;

  std::filesystem::path path_;
  bool temporary_;
  wire::Connection listener_;
};

}  // namespace emu
