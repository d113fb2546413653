#pragma once

#include <string>

namespace emu {

// A subtree of the version 2 hierarchy that is this node's own. Paths are as /proc/PID/cgroup gives them.
class Cgroups {
 public:
  Cgroups();

  const std::string& root() const { return root_; }
  // Returns whether it could. The kernel may take many milliseconds.
  bool move_into(const std::string& path, int pid) const;
  // Removes it and its empty ancestors. Returns false while it holds a process.
  bool remove(std::string path) const;

 private:
  std::string mount_;
  std::string root_;
};

}  // namespace emu
