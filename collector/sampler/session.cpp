#include "collector/sampler/session.h"

#include <cerrno>

#include "base/files.h"
#include "collector/sampler/protocol/topology.h"
#include "collector/sampler/replies.h"
#include "collector/sampler/rocr/agents.h"
#include "collector/sampler/runtime.h"

namespace wavemeter::sampler {
namespace {

using protocol::Command;
using protocol::Reason;
using protocol::Reply;
using protocol::Request;

Failure refuse(Reply& reply, Reason reason, const Error& error) {
  reply.reason = reason;
  return Failure(error);
}

std::span<const protocol::EventCode> events_of(const Request& request) {
  return std::span(request.events).first(request.event_count);
}

// Reading a fused-off WGP can return its neighbour's counts, or hang, so RDNA is never counted without the map.
Result<pm4::Topology> read_topology(const Request& request, const pm4::Target& target, Reply& reply) {
  pm4::Topology topology = protocol::topology_of(request.compute);
  if (!target.generation.has_wgps) return topology;
  auto active = devices::read_active_units(request.render_minor, topology.shader_engines, topology.arrays_per_engine);
  if (!active) return refuse(reply, Reason::kRenderNodeRefused, active.error());
  if (active->wgps.size() > reply.active_wgps.size()) return fail("the GPU has {} shader arrays", active->wgps.size());
  reply.array_count = static_cast<uint32_t>(active->wgps.size());
  std::ranges::copy(active->wgps, reply.active_wgps.begin());
  topology.active_wgps = std::move(active->wgps);
  if (target.has_driver_channels()) {
    if (active->l2_channels == 0) return fail("the driver reports no L2 channel");
    topology.l2_channels = reply.l2_channels = active->l2_channels;
  }
  return topology;
}

Error needs_newer_rocr(const pm4::Target& target) {
  return {fmt::format("{} needs ROCr {} or later", target.name, target.least_rocr)};
}

Result<hsa_agent_t> find_agent(const Request& request, const pm4::Target& target, Reply& reply) {
  if (const auto agent = rocr::find_gpu_agent(request.compute.gpu_id, request.gpu.view())) return *agent;
  const auto node = check_render_node(request.render_minor);
  if (!node) return refuse(reply, Reason::kRenderNodeRefused, node.error());
  return refuse(reply, Reason::kNotInRocr, needs_newer_rocr(target));
}

// The GPU may still run a packet that it has not finished, so its queue and memory stay until the process ends.
void abandon_if_hung(std::unique_ptr<CounterQueue>& queue, const Result<>& outcome) {
  if (!outcome && outcome.error().code == ETIMEDOUT) std::ignore = queue.release();
}

}  // namespace

void Session::serve(const Request& request) {
  Reply reply{.device = request.device};
  results_.clear();
  Result<> done;
  if (request.command == Command::kOpen) {
    done = open(request, reply);
  } else if (!queue_) {
    done = fail("the device is not open");
  } else if (request.command == Command::kClose) {
    queue_->disown();
    done = close();
  } else {
    done = count(request, reply);
  }

  if (!done) {
    if (reply.reason == Reason::kOk)
      reply.reason = done.error().code == ETIMEDOUT ? Reason::kHung : Reason::kSetupFailed;
    reply.detail = {done.error().message};
    abandon_if_hung(queue_, done);
    std::ignore = close();
  }
  send_reply(reply, results_);
}

Result<> Session::open(const Request& request, Reply& reply) {
  const pm4::Target* target = pm4::find_target(request.target.view());
  if (target == nullptr) return fail("{} is not a target", request.target.view());
  const auto agent = find_agent(request, *target, reply);
  if (!agent) return Failure(agent.error());
  watch_for_faults(*agent, request.device);
  auto topology = read_topology(request, *target, reply);
  if (!topology) return Failure(topology.error());

  device_ = request.device;
  const auto access = lock_.acquire(request);
  if (!access && access.error().code == EBUSY) {
    return refuse(reply, Reason::kOtherProfiler, {"it holds the driver's profiler lock"});
  }
  if (!access) return Failure(access.error());
  reply.profiler = *access;
  level_file_.reset();
  const bool held_awake = target->generation.gates_perfmon_clock && access->frees_perfmon_clock;
  if (target->generation.has_gfxoff && !held_awake) {
    level_file_ = fmt::format("{}/power_dpm_force_performance_level", request.sysfs.view());
  }

  if (request.power_state != config::PowerState::kUnchanged) {
    if (auto held = devices::StablePowerState::hold(request.render_minor, request.power_state)) {
      power_state_ = std::move(*held);
    } else {
      reply.detail = {held.error().message};
    }
  }

  auto queue = rocr::Queue::create(*agent, [device = request.device](const Error& error) {
    send_fault(device, Reason::kQueueError, error.message);
  });
  if (!queue && target->outgrew_older_rocr) return refuse(reply, Reason::kOldRocr, needs_newer_rocr(*target));
  if (!queue) return Failure(queue.error());
  queue_ = std::make_unique<CounterQueue>(*agent, *target, std::move(*topology), std::move(*queue), request.read_back);
  return {};
}

// Anyone may set the level at any time, and that overrides our stable power state without a word.
bool Session::is_clock_gated() const {
  if (!level_file_) return false;
  const auto level = read_value(*level_file_);
  return level ? !level->starts_with("profile_") : !power_state_;
}

// The clock was free for a whole window only if it was so before and after the samples at both its ends.
Result<> Session::count(const Request& request, Reply& reply) {
  const bool starts = request.command == Command::kStart;
  bool gated = is_clock_gated();
  if (auto done = starts ? start(request, reply) : read(request, reply); !done) return done;
  gated = gated || is_clock_gated();
  reply.clock_gated = gated || (was_clock_gated_ && !starts);
  was_clock_gated_ = gated;
  return request.command == Command::kReadAndClose ? close() : Result<>();
}

Result<> Session::start(const Request& request, Reply& reply) {
  return queue_->start(events_of(request)).map([&](TimePoint started) { reply.started = started; });
}

Result<> Session::read(const Request& request, Reply& reply) {
  const bool restarts = request.command == Command::kReadAndStart;
  const bool clears = restarts && queue_->is_counting(events_of(request));
  auto done = clears ? queue_->read_and_clear(reply, results_) : queue_->read(request.leisure, reply, results_);
  if (!done) return done;
  if (reply.selects == protocol::Selects::kForeign) {
    queue_->disown();
    return {};
  }
  return restarts && !clears ? start(request, reply) : Result<>();
}

Result<> Session::close() {
  const Result<> stopped = queue_ ? queue_->stop() : Result<>();
  abandon_if_hung(queue_, stopped);
  queue_.reset();
  power_state_.reset();
  lock_.release(device_);
  return stopped;
}

}  // namespace wavemeter::sampler
