#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporter/cli/recording/entries.h"

namespace wavemeter::recording {

// All of a recording but its windows and energy. It refuses an entry that refers to nothing or passes a limit.
class Catalogue {
 public:
  Result<> add(const Entry& entry);
  // Whether its GPU and its kernels are known.
  Result<> check(const Window& window) const;
  // Demangles the names, and gives the kernels without one their addresses.
  void finish();

  const std::string& name_of(uint64_t kernel) const { return names_[kernel]; }
  const Process& owner_of(uint64_t kernel) const { return processes_[kernels_[kernel].process]; }
  // Of one that has had a window.
  const Gpu& gpu(uint64_t id) const { return gpus_.at(id); }
  // The same in every window; below kMostEvents.
  size_t column_of(const std::string& event) const { return columns_.at(event); }
  const std::map<std::string, size_t>& columns() const { return columns_; }

  Run run;
  std::optional<End> end;
  std::map<std::string, std::string> missing;  // why, by event
  std::vector<std::string> notes;

 private:
  Result<> take(const Run& entry);
  Result<> take(const Gpu& entry);
  Result<> take(const Process& entry);
  Result<> take(const Kernel& entry);
  Result<> take(const Name& entry);
  Result<> take(const Window& entry);
  Result<> take(const Energy& entry) const;
  Result<> take(const Missing& entry);
  Result<> take(const Note& entry);
  Result<> take(const End& entry);
  Result<> count_text(size_t bytes);

  std::map<uint64_t, Gpu> gpus_;
  std::map<uint64_t, double> latest_ends_;  // by GPU
  std::vector<Process> processes_{{.comm = "[other processes]"}};
  std::vector<Kernel> kernels_{1};
  std::vector<std::string> names_{1};
  std::map<std::string, size_t> columns_;
  size_t text_bytes_ = 0;
};

}  // namespace wavemeter::recording
