#include "exporter/cli/report/catalogue.h"

#include "exporter/cli/report/demangle.h"

namespace wavemeter::recording {

Result<> Catalogue::add(const Entry& entry) {
  return std::visit([this](const auto& each) { return this->take(each); }, entry);
}

// Names may take their own limit, and all other text as much again.
Result<> Catalogue::count_text(size_t bytes) {
  text_bytes_ += bytes;
  return text_bytes_ <= 2 * kMostNameBytes ? Result<>() : fail("its names pass {} MiB", kMostNameBytes >> 20);
}

Result<> Catalogue::take(const Run& entry) {
  run = entry;
  return {};
}

Result<> Catalogue::take(const Gpu& entry) {
  if (entry.id > kMostGpus) return fail("there are more than {} GPUs", kMostGpus);
  if (!gpus_.emplace(entry.id, entry).second) return fail("GPU {} is described twice", entry.id);
  size_t bytes = entry.name.size() + entry.target.size();
  for (const std::string& event : entry.events) bytes += event.size();
  return count_text(bytes);
}

Result<> Catalogue::take(const Process& entry) {
  if (entry.id != processes_.size()) return fail("process {} is out of turn", entry.id);
  if (entry.id > kMostProcesses) return fail("there are more than {} processes", kMostProcesses);
  processes_.push_back(entry);
  return count_text(entry.comm.size());
}

Result<> Catalogue::take(const Kernel& entry) {
  if (entry.id != kernels_.size()) return fail("kernel {} is out of turn", entry.id);
  if (entry.id > kMostKernels) return fail("there are more than {} kernels", kMostKernels);
  if (entry.process >= processes_.size()) return fail("there is no process {}", entry.process);
  kernels_.push_back(entry);
  names_.emplace_back();
  return {};
}

Result<> Catalogue::take(const Name& entry) {
  if (entry.kernel >= kernels_.size()) return fail("there is no kernel {}", entry.kernel);
  names_[entry.kernel] = entry.symbol;
  return count_text(entry.symbol.size());
}

Result<> Catalogue::check(const Window& window) const {
  if (!gpus_.contains(window.gpu)) return fail("there is no GPU {}", window.gpu);
  for (const Row& row : window.kernels) {
    if (row.kernel >= kernels_.size()) return fail("there is no kernel {}", row.kernel);
  }
  return {};
}

Result<> Catalogue::take(const Window& entry) {
  if (auto known = check(entry); !known) return known;
  if (entry.end < entry.begin || entry.begin < std::exchange(latest_ends_[entry.gpu], entry.end)) {
    return fail("its time runs backwards");
  }
  for (const auto& [event, count] : entry.events) columns_.try_emplace(event, columns_.size());
  return columns_.size() <= kMostEvents ? Result<>() : fail("there are more than {} events", kMostEvents);
}

Result<> Catalogue::take(const Energy& entry) const {
  if (!gpus_.contains(entry.gpu)) return fail("there is no GPU {}", entry.gpu);
  return entry.process < processes_.size() ? Result<>() : fail("there is no process {}", entry.process);
}

Result<> Catalogue::take(const Missing& entry) {
  if (missing.size() < kMostEvents) missing.emplace(entry.event, entry.reason);
  return {};
}

Result<> Catalogue::take(const Note& entry) {
  if (notes.size() < kMostNotes) notes.push_back(entry.text);
  return {};
}

Result<> Catalogue::take(const End& entry) {
  end = entry;
  return {};
}

void Catalogue::finish() {
  std::vector<std::string*> names;
  for (const Kernel& kernel : kernels_) {
    std::string& name = *names.emplace_back(&names_[kernel.id]);
    if (name.empty()) name = kernel.address != 0 ? fmt::format("{:#x}", kernel.address) : "[other kernels]";
  }
  demangle(names);
}

}  // namespace wavemeter::recording
