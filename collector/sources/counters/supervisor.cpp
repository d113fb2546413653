#include "collector/sources/counters/supervisor.h"

#include "base/log.h"
#include "collector/sources/counters/helper_program.h"

namespace wavemeter::counters {
namespace {

using namespace std::chrono_literals;
using protocol::Reason;

constexpr Duration kLoadPatience = 60s;  // ROCr takes seconds to open 64 partitions
constexpr Duration kExitPatience = 1500ms;
constexpr Duration kFirstRetry = 500ms;

}  // namespace

void Supervisor::start(const std::string& rocr_path, TimePoint now) {
  if (process_ || backoff_.is_waiting(now)) return;
  const auto rocr = find_rocr_directory(rocr_path);
  if (!rocr) return end_for({Reason::kNoRocr, rocr.error().message}, now);
  auto started = find_helper_program("wavemeter-sampler").and_then([&](const std::string& program) {
    return SamplerProcess::start(program, *rocr);
  });
  if (!started) return end_for({Reason::kNoSampler, started.error().message}, now);
  process_ = std::move(*started);
  stage_ = Stage::kLoading;
  deadline_ = now + kLoadPatience;
  ++starts_;
}

void Supervisor::end(TimePoint now) {
  if (!process_ || stage_ == Stage::kExiting) return;
  process_->ask_to_exit();
  stage_ = Stage::kExiting;
  deadline_ = now + kExitPatience;
}

void Supervisor::end_for(Problem problem, TimePoint now) {
  ++failures_[protocol::explain(problem.reason).word];
  problem_ = std::move(problem);
  backoff_.fail(now, kFirstRetry);
  end(now);
}

void Supervisor::watch(TimePoint now) {
  if (!process_) return;
  if (stage_ != Stage::kExiting && process_->descriptor() < 0) end_for({Reason::kSamplerDied}, now);
  if (stage_ == Stage::kLoading && now > deadline_) end_for({Reason::kSamplerUnresponsive, "while loading ROCr"}, now);
  if (stage_ != Stage::kExiting) return;
  if (const auto ending = process_->reap()) {
    log::debug("sampler {} ended with {}", process_->pid(), *ending);
    if (problem_ && problem_->reason == Reason::kSamplerDied && problem_->detail.empty()) problem_->detail = *ending;
    process_.reset();
  } else if (now > deadline_) {
    process_->kill();
  }
}

bool Supervisor::receive(protocol::Reply& reply, std::span<const std::byte>& results, TimePoint now) {
  while (process_ && process_->receive(reply, results)) {
    if (reply.device != protocol::kNoDevice) return true;
    if (reply.reason != Reason::kOk) {
      end_for({reply.reason, std::string(reply.detail.view())}, now);
      continue;
    }
    stage_ = Stage::kReady;
    problem_.reset();
    rocr_library_ = reply.detail.view();
    rocr_version_ = reply.rocr_version.view();
  }
  return false;
}

void Supervisor::describe(CounterSnapshot& snapshot) const {
  snapshot.sampler_pid = pid();
  snapshot.sampler_starts = starts_;
  snapshot.sampler_failures = failures_;
  snapshot.rocr_library = rocr_library_;
  snapshot.rocr_version = rocr_version_;
}

}  // namespace wavemeter::counters
