#pragma once

#include <map>
#include <span>

#include "collector/sources/probes/bpf/records.h"
#include "collector/sources/probes/bpf_support.h"

struct bpf_program;

namespace wavemeter::activity {

// Reads queues' indices from their owners' memory, through a sleepable task iterator.
class IndexReader {
 public:
  static Result<std::unique_ptr<IndexReader>> load();

  // From Linux 6.2 one run serves all processes; before that each needs its own.
  std::string_view method() const { return batched_ ? "batched_iterator" : "process_iterator"; }

  // Fills in each one's outcome. Those of one process must be adjacent. Waits for the owners' mmap locks.
  void read(std::span<IndexRead> reads);
  void forget(int32_t local_pid) { links_.erase(local_pid); }

 private:
  template <typename Skeleton>
  static Result<std::unique_ptr<IndexReader>> load_program();
  Result<> run(int32_t local_pid, std::span<IndexRead> reads);

  Owned<void> skeleton_{nullptr, nullptr};
  bpf_program* program_ = nullptr;
  IndexBatch* batch_ = nullptr;  // shared with the program
  bool batched_ = false;
  std::map<int32_t, Link> links_;  // by the pid that each is bound to
};

}  // namespace wavemeter::activity
