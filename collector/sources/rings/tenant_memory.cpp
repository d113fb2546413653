#include "collector/sources/rings/tenant_memory.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

#include "base/files.h"
#include "base/process_stat.h"

namespace wavemeter::activity {

bool TenantMemory::read(uint64_t address, std::span<std::byte> into) {
  if (into.empty()) return true;
  if (check() != State::kOpen) return false;
  const ssize_t got = ::pread(file_.get(), into.data(), into.size(), static_cast<off_t>(address));
  // The file ends when its address space does.
  if (got == 0) {
    close();
    check();
  }
  return got == std::ssize(into);
}

void TenantMemory::close() {
  file_.reset();
  if (state_ == State::kOpen) state_ = State::kClosed;
}

TenantMemory::State TenantMemory::open_in(const std::string& directory) {
  file_.reset(::open((directory + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_ && (errno == EACCES || errno == EPERM)) return State::kRefused;
  if (!file_) return errno == ESRCH || !path_exists(directory) ? State::kGone : State::kClosed;
  directory_ = directory;
  char nothing = 0;
  return ::pread(file_.get(), &nothing, 1, 0) == 0 ? State::kGone : State::kOpen;
}

TenantMemory::State TenantMemory::check() {
  if (state_ == State::kOpen || state_ == State::kGone) return state_;
  const std::string directory = fmt::format("{}/{}", procfs_, process_.pid);
  state_ = open_in(directory);
  // A process lives on after its first thread has ended.
  if (state_ == State::kGone) {
    for (const std::string& thread : names_in(directory + "/task")) {
      if (state_ == State::kGone) state_ = open_in(fmt::format("{}/task/{}", directory, thread));
    }
  }
  // Only now can the pid no longer pass to another process.
  const auto stat = state_ == State::kOpen ? read_process_stat(procfs_, process_.pid) : std::nullopt;
  if (stat && process_.start_ticks != 0 && stat->start_ticks != process_.start_ticks) state_ = State::kGone;
  if (state_ != State::kOpen) file_.reset();
  return state_;
}

}  // namespace wavemeter::activity
