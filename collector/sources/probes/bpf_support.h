#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

struct bpf_link;
struct bpf_map;
struct ring_buffer;

// What the loaders of the probes share.
namespace wavemeter::activity {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct LinkCloser {
  void operator()(bpf_link* link) const;
};
using Link = std::unique_ptr<bpf_link, LinkCloser>;

// Sends libbpf's messages, which hold the verifier's reasons, to the debug log.
void route_libbpf_log();

// The inode that names this process's pid namespace.
uint32_t own_pid_namespace();

// Reads a counter that probes add to.
inline uint64_t load_counter(const unsigned long long& counter) { return __atomic_load_n(&counter, __ATOMIC_RELAXED); }

inline TimePoint from_probe_time(uint64_t nanoseconds) { return TimePoint(Duration(nanoseconds)); }

uint64_t count_entries(const bpf_map* map);

// The reading end of a BPF ring buffer.
class EventRing {
 public:
  using Handler = std::function<void(const void* record)>;

  Result<> open(const bpf_map* map);
  int fd() const;  // readable when a probe asks for attention
  // False if it stopped early, so that a flood of events cannot starve the caller's other work.
  bool drain(const Handler& handler);

 private:
  Owned<ring_buffer> ring_{nullptr, nullptr};
  const Handler* handler_ = nullptr;
  uint32_t budget_ = 0;
};

}  // namespace wavemeter::activity
