#include "collector/sampler/counter_queue.h"

#include <cerrno>

#include "collector/sampler/selects.h"
#include "pm4/aql.h"

namespace wavemeter::sampler {
namespace {

using protocol::Selects;
using rocr::HostBuffer;

constexpr size_t kStreamAlignment = 256;

size_t room_for(const std::vector<uint32_t>& stream) {
  return (stream.size() * sizeof(uint32_t) + kStreamAlignment - 1) / kStreamAlignment * kStreamAlignment;
}

Result<> make_room(HostBuffer& buffer, hsa_agent_t agent, HostBuffer::Use use, size_t bytes) {
  if (buffer.bytes().size() >= bytes) return {};
  auto larger = HostBuffer::allocate(agent, use, bytes);
  if (!larger) return Failure(larger.error());
  buffer = std::move(*larger);
  return {};
}

}  // namespace

Result<TimePoint> CounterQueue::start(std::span<const protocol::EventCode> codes) {
  if (is_counting(codes)) return run({start_}).map(Clock::now);
  std::vector<pm4::Event> events;
  for (const protocol::EventCode& code : codes) {
    if (code.block >= target_.blocks.size()) return fail("{} has no block {}", target_.name, code.block);
    events.push_back({.block = std::string(target_.blocks[code.block].name), .id = code.id});
  }
  if (const auto loaded = stop().and_then([&] { return load(events); }); !loaded) return Failure(loaded.error());

  const TimePoint started = Clock::now();
  counting_ = true;
  codes_.assign(codes.begin(), codes.end());
  // READ is here for its cache flush, which makes the copied selects visible.
  if (const auto done = run({start_, verify_, read_}); !done) return Failure(done.error());
  // Where the hardware does not give back what was just written, a later difference would prove nothing.
  if (judge_selects(expected_selects_, result_buffer_.bytes()) != Selects::kOurs) {
    verify_ = {};
    expected_selects_.clear();
  }
  return started;
}

Result<> CounterQueue::read(Duration leisure, protocol::Reply& reply, std::vector<std::byte>& results) {
  return read_then({}, leisure, reply, results);
}

// The START follows the READ by no more than the quickest such submission took. The rest of a slower one is the host's
// delay, through which the counters run.
Result<> CounterQueue::read_and_clear(protocol::Reply& reply, std::vector<std::byte>& results) {
  return read_then(start_, {}, reply, results).map([&] {
    quickest_clearing_ = std::min(quickest_clearing_, reply.completed - reply.submitted);
    reply.started = reply.submitted + quickest_clearing_;
  });
}

Result<> CounterQueue::read_then(Stream next, Duration leisure, protocol::Reply& reply,
                                 std::vector<std::byte>& results) {
  reply.submitted = Clock::now();
  if (auto done = run({verify_, read_, next}, leisure); !done) return done;
  reply.completed = Clock::now();
  reply.selects = judge_selects(expected_selects_, result_buffer_.bytes());
  const auto fresh = result_buffer_.bytes().first(result_bytes_);
  results.assign(fresh.begin(), fresh.end());
  return {};
}

Result<> CounterQueue::stop() { return std::exchange(counting_, false) ? run({stop_}) : Result<>(); }

Result<> CounterQueue::load(std::span<const pm4::Event> events) {
  auto program = pm4::build_program(target_, topology_, events, result_buffer_.address());
  if (program && program->buffer_bytes > result_buffer_.bytes().size()) {
    if (auto grown = make_room(result_buffer_, agent_, HostBuffer::Use::kResults, program->buffer_bytes); !grown) {
      return grown;
    }
    program = pm4::build_program(target_, topology_, events, result_buffer_.address());
  }
  if (!program) return Failure(program.error());
  if (!read_back_) {
    program->verify.clear();
    program->expected_selects.clear();
  }

  const size_t bytes =
      room_for(program->start) + room_for(program->read) + room_for(program->stop) + room_for(program->verify);
  if (auto grown = make_room(command_buffer_, agent_, HostBuffer::Use::kCommands, bytes); !grown) return grown;
  size_t offset = 0;
  const auto place = [&](const std::vector<uint32_t>& dwords) {
    std::ranges::copy(std::as_bytes(std::span(dwords)), command_buffer_.bytes().subspan(offset).begin());
    const Stream stream{command_buffer_.address() + offset, static_cast<uint32_t>(dwords.size())};
    offset += room_for(dwords);
    return stream;
  };
  start_ = place(program->start);
  read_ = place(program->read);
  stop_ = place(program->stop);
  verify_ = place(program->verify);
  result_bytes_ = program->result_bytes;
  expected_selects_ = std::move(program->expected_selects);
  return {};
}

Result<> CounterQueue::run(std::initializer_list<Stream> streams, Duration leisure) {
  for (const Stream& stream : streams) {
    if (stream.dwords == 0) continue;
    queue_->add(HSA_PACKET_TYPE_VENDOR_SPECIFIC, pm4::aql_packet(target_.generation, stream.address, stream.dwords));
  }
  if (queue_->run(leisure, protocol::kGpuPatience)) return {};
  return Failure(Error{fmt::format("no answer within {} s", to_seconds(protocol::kGpuPatience)), ETIMEDOUT});
}

}  // namespace wavemeter::sampler
