#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"
#include "collector/sources/probes/bpf_support.h"

struct bpf_object;
struct bpf_program;

namespace wavemeter::activity {

// From Linux 7 every x86 kernel preempts its own code, the probes included. See bpf/stand_ins.h.
bool kernel_needs_stand_ins();

// A hook's program and, where the kernel needs them, its stand-ins.
class ProgramCopies {
 public:
  ProgramCopies() = default;
  // Call it before the object is loaded, which will leave out the copies that are not used.
  ProgramCopies(bpf_object* object, const bpf_program* first, bool used = true);

  // Adds a link for each. Without a tracepoint's name, they go where their section says. The error has errno.
  Result<> attach(std::vector<Link>& links, const char* tracepoint = nullptr) const;

  // At most so many events since the last call were skipped by every copy.
  uint64_t take_skipped();

 private:
  struct Copy {
    bpf_program* program;
    uint64_t skipped = 0;
  };
  std::vector<Copy> copies_;
};

}  // namespace wavemeter::activity
