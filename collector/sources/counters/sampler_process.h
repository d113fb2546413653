#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"
#include "collector/sampler/protocol/messages.h"

namespace wavemeter::counters {

// One run of wavemeter-sampler. No call waits for it. It exits when the thread that started it ends.
class SamplerProcess {
 public:
  static Result<std::unique_ptr<SamplerProcess>> start(const std::string& program, const std::string& rocr_directory);
  SamplerProcess(const SamplerProcess&) = delete;
  SamplerProcess& operator=(const SamplerProcess&) = delete;
  ~SamplerProcess() { kill(); }

  pid_t pid() const { return pid_; }
  // Readable when receive() has something. Negative once the stream has ended.
  int descriptor() const { return socket_.get(); }

  void send(const protocol::Request& request);
  // `results` is valid until the next call.
  bool receive(protocol::Reply& reply, std::span<const std::byte>& results);

  void ask_to_exit();
  void kill() const;
  // How it ended, once it has.
  std::optional<std::string> reap();

 private:
  SamplerProcess(pid_t pid, UniqueFd socket) : pid_(pid), socket_(std::move(socket)) {}

  pid_t pid_;
  UniqueFd socket_;
  bool reaped_ = false;
  std::vector<std::byte> results_ = std::vector<std::byte>(protocol::kMaxResultBytes);
};

}  // namespace wavemeter::counters
