#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/fd.h"
#include "collector/model/workload.h"

namespace wavemeter::activity {

// Another process's memory, through /proc/PID/mem: unlike process_vm_readv, that also reaches GTT and VRAM. Its owner
// decides every byte, and a read waits for the owner's mmap lock.
class TenantMemory {
 public:
  enum class State : uint8_t { kOpen, kClosed, kRefused, kGone };

  // A start time of 0 is not checked.
  TenantMemory(std::string procfs, ProcessKey process) : procfs_(std::move(procfs)), process_(process) {}

  // False unless all of it could be read.
  bool read(uint64_t address, std::span<std::byte> into);
  template <typename T>
  std::optional<T> get(uint64_t address) {
    T value;
    return read(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
  }

  // The next read opens it again.
  void close();
  // Tries to open it, if it is not open.
  State check();
  State state() const { return state_; }
  // Of the thread through which it was opened.
  const std::string& directory() const { return directory_; }

 private:
  State open_in(const std::string& directory);

  std::string procfs_;
  ProcessKey process_;
  std::string directory_;
  UniqueFd file_;
  State state_ = State::kClosed;
};

}  // namespace wavemeter::activity
