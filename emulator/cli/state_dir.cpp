#include "emulator/cli/state_dir.h"

#include <fmt/core.h>
#include <unistd.h>

#include "emulator/node/identity.h"

namespace emu {
namespace {

namespace fs = std::filesystem;

// The socket is made first and removed last, so it marks the others as the emulator's.
constexpr std::array kOwnEntries = {wire::kSysfsFolder, wire::kDriFolder, wire::kCgroupFolder,
                                    kLogFolder,         FileTree::kAttic, wire::kSocketName};

// Memory comes first: a disk that discards freed blocks takes seconds to delete a node's many small files.
fs::path temporary_directory() {
  const bool in_memory = getenv("TMPDIR") == nullptr && access("/dev/shm", W_OK) == 0;
  std::string path = (in_memory ? "/dev/shm" : fs::temp_directory_path()) / "wavemeter-emu-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
  return path;
}

}  // namespace

StateDir::StateDir(const std::string& path)
    : path_(fs::absolute(path.empty() ? temporary_directory() : fs::path(path))), temporary_(path.empty()) {
  claim();
  listener_ = wire::Connection::listen(path_);
  if (!listener_) throw std::system_error(errno, std::generic_category(), path_ / wire::kSocketName);
  // Who may use the node is up to the directory's own mode.
  fs::permissions(path_ / wire::kSocketName, fs::perms::all);
  fs::create_directories(path_ / kLogFolder);
  fs::create_directories(path_ / "state");
}

StateDir::~StateDir() {
  clear();
  std::error_code ignored;
  if (temporary_) fs::remove_all(path_, ignored);
}

void StateDir::claim() const {
  fs::create_directories(path_);
  if (wire::Connection::dial(path_))
    throw std::runtime_error(fmt::format("a node is already running in {}", path_.string()));
  if (fs::is_socket(path_ / wire::kSocketName)) return clear();  // after a node that was killed
  for (const char* name : kOwnEntries) {
    const fs::path entry = path_ / name;
    if (fs::exists(entry) && !(fs::is_directory(entry) && fs::is_empty(entry))) {
      throw std::runtime_error(fmt::format("{} is in the way; give --state-dir an empty directory", entry.string()));
    }
  }
}

void StateDir::clear() const {
  std::error_code ignored;
  for (const char* name : kOwnEntries) fs::remove_all(path_ / name, ignored);
}

}  // namespace emu
