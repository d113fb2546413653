#pragma once

#include <memory>
#include <vector>

#include "collector/sources/counters/recipe.h"
#include "collector/sources/counters/supervisor.h"

namespace wavemeter::counters {

// What the cells held at one read, with nothing cleared, judged or withheld.
struct RawReading {
  struct Cells {
    pm4::Event event;
    bool withheld = false;  // a collector would not believe it in this power state
    std::vector<uint64_t> values;
  };

  TimePoint time;
  protocol::Selects selects = protocol::Selects::kOurs;
  std::vector<Cells> events;
};

// One device's first pass of events, through a sampler of its own, for tests of the hardware itself. Every call waits.
class RawCounters {
 public:
  static Result<std::unique_ptr<RawCounters>> open(const Device& device, const config::Settings& settings);
  RawCounters(const RawCounters&) = delete;
  RawCounters& operator=(const RawCounters&) = delete;
  ~RawCounters();

  Result<> start();
  Result<RawReading> read();

 private:
  explicit RawCounters(DeviceId device) : device_(device) {}

  Result<> start_sampler(const std::string& rocr_path);
  Result<protocol::Reply> ask(const protocol::Request& request);
  void wait_a_moment();

  DeviceId device_;
  Supervisor supervisor_;
  std::shared_ptr<const Plan> plan_;
  std::span<const std::byte> results_;
};

}  // namespace wavemeter::counters
