#pragma once

#include <memory>
#include <span>
#include <vector>

#include "collector/sampler/protocol/messages.h"
#include "collector/sampler/rocr/host_buffer.h"
#include "collector/sampler/rocr/queue.h"
#include "pm4/program.h"

namespace wavemeter::sampler {

// Runs counter programs on one device's queue. A method that fails with ETIMEDOUT leaves packets with the GPU:
// from then on the object must be neither used nor destroyed.
class CounterQueue {
 public:
  CounterQueue(hsa_agent_t agent, const pm4::Target& target, pm4::Topology topology, std::unique_ptr<rocr::Queue> queue,
               bool read_back)
      : agent_(agent),
        target_(target),
        topology_(std::move(topology)),
        queue_(std::move(queue)),
        read_back_(read_back) {}

  // Stops what was being counted, and returns when the new events started from zero.
  Result<TimePoint> start(std::span<const protocol::EventCode> codes);
  // Copies out the result buffer, and fills in the reply's times and what the select registers held.
  Result<> read(Duration leisure, protocol::Reply& reply, std::vector<std::byte>& results);
  // The same, with a START right behind the READ.
  Result<> read_and_clear(protocol::Reply& reply, std::vector<std::byte>& results);
  bool is_counting(std::span<const protocol::EventCode> codes) const {
    return counting_ && std::ranges::equal(codes, codes_);
  }
  Result<> stop();
  // The counters belong to someone else now, so stop() must leave them running.
  void disown() { counting_ = false; }

 private:
  struct Stream {
    uint64_t address = 0;
    uint32_t dwords = 0;
  };

  Result<> load(std::span<const pm4::Event> events);
  Result<> run(std::initializer_list<Stream> streams, Duration leisure = {});
  Result<> read_then(Stream next, Duration leisure, protocol::Reply& reply, std::vector<std::byte>& results);

  hsa_agent_t agent_;
  const pm4::Target& target_;
  pm4::Topology topology_;
  rocr::HostBuffer command_buffer_;
  rocr::HostBuffer result_buffer_;
  std::unique_ptr<rocr::Queue> queue_;  // destroyed before the memory that it uses
  bool read_back_;
  std::vector<protocol::EventCode> codes_;
  Stream start_, read_, stop_, verify_;
  uint32_t result_bytes_ = 0;
  std::vector<std::pair<uint32_t, uint32_t>> expected_selects_;
  Duration quickest_clearing_ = Duration::max();
  bool counting_ = false;
};

}  // namespace wavemeter::sampler
