#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/result.h"
#include "exporter/cli/common/signals.h"
#include "exporter/status/view.h"

namespace wavemeter::cli {

// Times count from the launch.
struct KernelRun {
  uint64_t waves = 0;
  double seconds = 0;
  std::optional<double> read_index_seconds;
};

// One wavemeter-selftest process, on one GPU. Each start() and launch() is answered once.
class KernelRunner {
 public:
  static Result<std::unique_ptr<KernelRunner>> start(const status::GpuView& gpu, const std::string& rocr_path,
                                                     const Signals& signals);
  KernelRunner(const KernelRunner&) = delete;
  KernelRunner& operator=(const KernelRunner&) = delete;
  ~KernelRunner();  // kills the process

  int32_t pid() const { return pid_; }
  void launch(uint64_t waves);
  // Never blocks. Empty until the answer is there; start()'s has no waves.
  std::optional<Result<KernelRun>> answer();

 private:
  KernelRunner(int32_t pid, UniqueFd channel) : pid_(pid), channel_(std::move(channel)) {}

  int32_t pid_;
  UniqueFd channel_;
  std::string unread_;
  std::string last_words_;  // of ROCr's, which explain an abort
};

}  // namespace wavemeter::cli
