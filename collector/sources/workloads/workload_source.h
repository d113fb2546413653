#pragma once

#include <memory>
#include <vector>

#include "collector/model/names.h"
#include "collector/model/status.h"
#include "config/settings.h"

namespace wavemeter::workloads {

// Reads who is who: each process's names, and the devices that the kubelet and Slurm have reserved. It remembers
// nothing that it has handed over. Thread-safe. Only identify() and poll_slurm() read files on the caller's thread.
class WorkloadSource : public ProcessResolver {
 public:
  explicit WorkloadSource(const config::Settings& settings);
  ~WorkloadSource() override;

  void set_devices(const std::vector<Device>& devices);
  void reconfigure(const config::Settings& settings);

  uint64_t identify(const ProcessFacts& process) override;
  void release(ProcessKey process) override;
  // Looks for these in the container logs until the next call.
  void seek_names(std::vector<Naming> unnamed);
  // One system call while nothing changes. Always call it from the same thread.
  void poll_slurm();

  WorkloadNews take_news();
  std::vector<SourceStatus> statuses() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavemeter::workloads
