#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "collector/sources/rings/symbols.h"

namespace wavemeter::activity {

// Names one process's kernels, by the list of code objects that ROCr keeps for debuggers. It opens none of the tenant's
// files, so mount namespaces do not matter. Every call may wait for the tenant.
class CodeObjects {
 public:
  explicit CodeObjects(TenantMemory memory) : memory_(std::move(memory)) {}

  // One for each descriptor, as the code object spells it, or empty.
  std::vector<std::string> names_of(std::span<const uint64_t> descriptors);
  // Those that have been named, and whose code object has been unloaded since. Their addresses may pass to others.
  std::vector<uint64_t> take_unloaded();
  bool has_gone() { return memory_.check() == TenantMemory::State::kGone; }

 private:
  // An entry of the list: glibc's link_map.
  struct Link {
    uint64_t base;
    uint64_t uri;
    uint64_t dynamic;
    uint64_t next;
  };
  struct Named {
    uint64_t link = 0;
    size_t fingerprint = 0;
    std::vector<uint64_t> descriptors;
  };

  // The links' addresses, by their objects'.
  std::map<uint64_t, uint64_t> walk();
  std::string uri_at(uint64_t link, uint64_t base);
  size_t fingerprint_of(uint64_t link, uint64_t base);
  std::optional<uint64_t> source_of(std::string_view uri);
  Symbols symbols_of(uint64_t base, std::string_view uri);

  TenantMemory memory_;
  std::optional<uint64_t> list_;
  std::map<uint64_t, Named> named_;  // by the object's address
};

}  // namespace wavemeter::activity
