#include "collector/sources/counters/raw_counters.h"

#include <poll.h>

namespace wavemeter::counters {
namespace {

using protocol::Command;
using protocol::Reason;
using protocol::Reply;

constexpr int kMomentMilliseconds = 10;
constexpr Duration kReplyPatience = std::chrono::seconds(30);

Failure failure_of(const Problem& problem) { return fail("{}", status_of("", problem).detail); }

}  // namespace

Result<std::unique_ptr<RawCounters>> RawCounters::open(const Device& device, const config::Settings& settings) {
  Recipe recipe = make_recipe(device, settings.counters, {});
  if (!recipe.plan) return failure_of(recipe.obstacle);
  std::unique_ptr<RawCounters> counters(new RawCounters(device.id));
  const auto opened = counters->start_sampler(settings.rocr_path).and_then([&] {
    return counters->ask(make_open_request(device, recipe, settings.counters));
  });
  if (!opened) return Failure(opened.error());
  recipe = make_recipe(device, settings.counters, findings_of(*opened));
  if (!recipe.plan) return failure_of(recipe.obstacle);
  counters->plan_ = recipe.plan;
  return counters;
}

// A sampler that exits sends STOP and unlocks.
RawCounters::~RawCounters() {
  supervisor_.end(Clock::now());
  const TimePoint deadline = Clock::now() + protocol::kGpuPatience;
  while (!supervisor_.is_absent() && Clock::now() < deadline) wait_a_moment();
}

void RawCounters::wait_a_moment() {
  pollfd sampler{.fd = supervisor_.descriptor(), .events = POLLIN};
  ::poll(&sampler, 1, kMomentMilliseconds);
  supervisor_.watch(Clock::now());
}

Result<> RawCounters::start_sampler(const std::string& rocr_path) {
  supervisor_.start(rocr_path, Clock::now());
  for (Reply reply; !supervisor_.is_ready(); supervisor_.receive(reply, results_, Clock::now())) {
    if (const auto& problem = supervisor_.problem()) return failure_of(*problem);
    wait_a_moment();
  }
  return {};
}

Result<Reply> RawCounters::ask(const protocol::Request& request) {
  if (supervisor_.is_ready()) supervisor_.send(request);
  const TimePoint deadline = Clock::now() + kReplyPatience;
  Reply reply;
  while (!supervisor_.receive(reply, results_, Clock::now())) {
    if (!supervisor_.is_ready() || Clock::now() > deadline) {
      return failure_of(supervisor_.problem().value_or(Problem{Reason::kSamplerUnresponsive}));
    }
    wait_a_moment();
  }
  if (reply.reason != Reason::kOk) return failure_of({reply.reason, std::string(reply.detail.view())});
  return reply;
}

Result<> RawCounters::start() {
  protocol::Request request{.command = Command::kStart, .device = device_};
  plan_->passes.front().name_events_in(request);
  return ask(request).map([](const Reply&) {});
}

Result<RawReading> RawCounters::read() {
  const auto reply = ask({.command = Command::kRead, .device = device_});
  if (!reply) return Failure(reply.error());
  const Pass& pass = plan_->passes.front();
  if (results_.size() != pass.result_bytes) return fail("the sampler sent {} bytes of counts", results_.size());
  RawReading reading{.time = reply->submitted, .selects = reply->selects};
  for (const PlannedEvent& planned : pass.events) {
    RawReading::Cells cells{.event = planned.event, .withheld = !planned.counts_with(reply->clock_gated)};
    for (size_t cell = 0; cell < planned.offsets.size(); ++cell) cells.values.push_back(planned.cell(results_, cell));
    reading.events.push_back(std::move(cells));
  }
  return reading;
}

}  // namespace wavemeter::counters
