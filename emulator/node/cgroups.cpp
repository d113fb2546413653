#include "emulator/node/cgroups.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

namespace emu {

Cgroups::Cgroups() : root_(fmt::format("/wavemeter-emu-{:08x}", std::random_device()())) {
  for (const char* place : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
    struct statfs filesystem{};
    if (statfs(place, &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC) mount_ = place;
  }
}

bool Cgroups::move_into(const std::string& path, int pid) const {
  // An ancestor may be removed with its last other child while this one is being made.
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts && !mount_.empty(); ++attempt) {
    std::error_code ignored;
    std::filesystem::create_directories(mount_ + path, ignored);
    if (std::ofstream(mount_ + path + "/cgroup.procs") << pid << std::flush) return true;
  }
  return false;
}

bool Cgroups::remove(std::string path) const {
  if (mount_.empty()) return true;
  if (rmdir((mount_ + path).c_str()) != 0 && errno == EBUSY) return false;
  while (path.size() > root_.size()) {
    path.resize(path.rfind('/'));
    rmdir((mount_ + path).c_str());
  }
  return true;
}

}  // namespace emu
