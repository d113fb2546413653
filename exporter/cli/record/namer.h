#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/worker.h"
#include "collector/model/workload.h"
#include "exporter/cli/recording/entries.h"

namespace wavemeter::recording {

struct KernelPlace {
  ProcessKey process;
  uint64_t address = 0;
  auto operator<=>(const KernelPlace&) const = default;
};

// Looks kernels' names up at once, before their process can end. It has a thread, since a tenant can make it wait.
class Namer {
 public:
  explicit Namer(std::string procfs);
  Namer(const Namer&) = delete;
  Namer& operator=(const Namer&) = delete;
  ~Namer();

  void ask(uint64_t kernel, KernelPlace place);
  // Waits a little for the answers that are outstanding.
  void await_answers();
  std::vector<Name> take_names();
  // Another kernel may come to lie in these places.
  std::vector<KernelPlace> take_unloaded();

 private:
  class State;
  std::shared_ptr<State> state_;
  Worker worker_;
};

}  // namespace wavemeter::recording
