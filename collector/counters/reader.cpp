#include "collector/counters/reader.h"

#include "collector/counters/differences.h"

namespace wavemeter::counters {
namespace {

using namespace std::chrono_literals;
using protocol::Command;
using protocol::Reason;
using protocol::Request;
using protocol::Selects;

constexpr Duration kOpenPatience = 30s;
constexpr Duration kReplyPatience = protocol::kGpuPatience + 1500ms;
// Counters that keep restarting under selects that look like ours belong to a profiler that asks for the same events.
constexpr uint32_t kResetsByAnother = 3;
constexpr uint32_t kWindowsToForgetResets = 10;

}  // namespace

Duration Reader::window(Duration wanted) const {
  return counting_ ? std::min(wanted, plan_->passes[pass_].longest_window) : wanted;
}

Request Reader::ask(Command command, TimePoint now) {
  asked_ = command;
  deadline_ = now + (command == Command::kOpen ? kOpenPatience : kReplyPatience);
  return {.command = command};
}

Request Reader::with_events(Request request, size_t pass) const {
  for (const PlannedEvent& event : plan_->passes[pass].events) request.events.at(request.event_count++) = event.code;
  return request;
}

Request Reader::start(std::shared_ptr<const Plan> plan, TimePoint now) {
  if (plan != plan_) pass_ = 0;
  plan_ = std::move(plan);
  return with_events(ask(Command::kStart, now), pass_);
}

Request Reader::read(Duration turn, TimePoint now) {
  // A pass begins a little after a tick, so its turn is over a little early.
  const bool rotate = plan_->passes.size() > 1 && now - pass_began_ >= turn - window(turn) / 2;
  if (!rotate) return ask(Command::kRead, now);
  return with_events(ask(Command::kReadAndRotate, now), (pass_ + 1) % plan_->passes.size());
}

Request Reader::close(TimePoint now) { return ask(counting_ ? Command::kReadAndClose : Command::kClose, now); }

void Reader::begin_pass(size_t pass, TimePoint started) {
  pass_ = pass;
  pass_began_ = last_sample_ = started;
  last_results_.assign(plan_->passes[pass].result_bytes, std::byte{0});
  counting_ = true;
}

std::optional<Problem> Reader::accept(const protocol::Reply& reply, std::span<const std::byte> results) {
  if (!asked_) return std::nullopt;
  const Command command = *std::exchange(asked_, std::nullopt);
  if (command == Command::kOpen || command == Command::kClose) {
    open_ = command == Command::kOpen;
    return std::nullopt;
  }
  if (command == Command::kStart) {
    windows_.push(reply.started);
    begin_pass(pass_, reply.started);
    return std::nullopt;
  }
  std::optional<Problem> problem = accept_read(reply, results);
  if (command == Command::kReadAndClose) open_ = counting_ = false;
  if (command == Command::kReadAndRotate && !problem) begin_pass((pass_ + 1) % plan_->passes.size(), reply.started);
  return problem;
}

std::optional<Problem> Reader::accept_read(const protocol::Reply& reply, std::span<const std::byte> results) {
  PendingWindow& window = windows_.push(reply.submitted);
  if (reply.selects == Selects::kOurs && keep_window(reply, results, window)) {
    if (++good_in_a_row_ >= kWindowsToForgetResets) recent_resets_ = 0;
    return std::nullopt;
  }
  counting_ = false;  // the next request starts afresh, or closes without a packet
  good_in_a_row_ = 0;
  if (reply.selects == Selects::kForeign) {
    ++dropped_["other_profiler"];
    return Problem{Reason::kOtherProfiler, "it has selected other events"};
  }
  ++dropped_["reset"];
  // Power gating clears the selects too, and may do so after every idle spell.
  if (reply.selects == Selects::kCleared || ++recent_resets_ < kResetsByAnother) return std::nullopt;
  recent_resets_ = 0;
  return Problem{Reason::kOtherProfiler, "something keeps resetting them"};
}

bool Reader::keep_window(const protocol::Reply& reply, std::span<const std::byte> results, PendingWindow& window) {
  const Pass& pass = plan_->passes[pass_];
  window.counted = reply.submitted - last_sample_;
  window.longest = reply.completed - last_sample_;
  if (results.size() != last_results_.size() ||
      !take_differences(pass, last_results_, results, to_seconds(window.longest) * plan_->peak_hertz, window.counts)) {
    return false;
  }
  window.pass = std::shared_ptr<const Pass>(plan_, &pass);
  std::ranges::copy(results, last_results_.begin());
  last_read_ = last_sample_ = reply.submitted;
  ++kept_;
  return true;
}

void Reader::lose(TimePoint now) {
  if (counting_) {
    ++dropped_["fault"];
    windows_.push(now);
  }
  asked_.reset();
  open_ = counting_ = false;
}

}  // namespace wavemeter::counters
