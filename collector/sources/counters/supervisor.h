#pragma once

#include "collector/sources/counters/backoff.h"
#include "collector/sources/counters/problem.h"
#include "collector/sources/counters/sampler_process.h"
#include "collector/sources/counters/snapshot.h"

namespace wavemeter::counters {

// Starts and ends the sampler, one at a time and each step with a deadline.
class Supervisor {
 public:
  bool is_absent() const { return !process_; }
  // It takes requests.
  bool is_ready() const { return process_ && stage_ == Stage::kReady; }
  bool is_exiting() const { return process_ && stage_ == Stage::kExiting; }
  int descriptor() const { return process_ ? process_->descriptor() : -1; }
  std::optional<int32_t> pid() const { return process_ ? std::optional(process_->pid()) : std::nullopt; }
  // Why the last one failed, until another is ready.
  const std::optional<Problem>& problem() const { return problem_; }

  // Does nothing while one exists, or a failure is being waited out.
  void start(const std::string& rocr_path, TimePoint now);
  void end(TimePoint now);
  void end_for(Problem problem, TimePoint now);
  void forget_failures() { backoff_ = {}; }
  // Enforces deadlines, and notices an exit.
  void watch(TimePoint now);

  void send(const protocol::Request& request) { process_->send(request); }
  // The next reply about a device. The others are dealt with here.
  bool receive(protocol::Reply& reply, std::span<const std::byte>& results, TimePoint now);

  void describe(CounterSnapshot& snapshot) const;

 private:
  enum class Stage { kLoading, kReady, kExiting };

  std::unique_ptr<SamplerProcess> process_;
  Stage stage_ = Stage::kLoading;
  TimePoint deadline_;
  std::optional<Problem> problem_;
  Backoff backoff_;
  uint64_t starts_ = 0;
  std::map<std::string_view, uint64_t> failures_;
  std::string rocr_library_;
  std::string rocr_version_;
};

}  // namespace wavemeter::counters
