#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/sources/rings/tenant_memory.h"

namespace wavemeter::activity {

// The dynamic symbols of an ELF object in a tenant's memory.
class Symbols {
 public:
  // Whether its parts lie at their addresses, or at their offsets in the file.
  enum class Layout : uint8_t { kLoaded, kFile };

  Symbols() = default;
  // There are none where it is not what it should be. Each of its two tables is cut off at `most_bytes`.
  Symbols(TenantMemory& memory, uint64_t address, Layout layout, size_t most_bytes);

  bool empty() const { return symbols_.empty(); }
  size_t bytes() const { return names_.size() + symbols_.size() * sizeof(Symbol); }
  std::optional<uint64_t> value_of(std::string_view name) const;
  // Of the kernel whose descriptor lies that far into the loaded object. Empty where there is none.
  std::string_view kernel_at(uint64_t offset) const;

 private:
  struct Symbol {
    uint64_t value;
    uint32_t name;
  };

  std::string_view name_of(const Symbol& symbol) const;

  std::vector<Symbol> symbols_;  // by value
  std::string names_;
};

}  // namespace wavemeter::activity
