#include "collector/sources/counters/helper_program.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/files.h"

namespace wavemeter::counters {
namespace {

std::optional<std::string> library_directory_of(const std::string& prefix) {
  for (const char* below : {"/lib", "/lib64", ""}) {
    if (path_exists(prefix + below + "/libhsa-runtime64.so.1")) return prefix + below;
  }
  return std::nullopt;
}

// ROCm's newer packages put each release into core-X.Y. They link lib/ to one only if all of ROCm is installed, and
// through /etc, which a container does not share.
std::optional<std::string> rocr_directory_below(const std::string& prefix) {
  if (auto directory = library_directory_of(prefix)) return directory;
  std::vector<std::string> releases = names_in(prefix);
  std::erase_if(releases,
                [](const std::string& name) { return ::fnmatch("core-[0-9]*.[0-9]*", name.c_str(), 0) != 0; });
  std::ranges::sort(releases, [](const auto& a, const auto& b) { return ::strverscmp(a.c_str(), b.c_str()) > 0; });
  for (const std::string& release : releases) {
    if (auto directory = library_directory_of(fmt::format("{}/{}", prefix, release))) return directory;
  }
  return std::nullopt;
}

}  // namespace

Result<std::string> find_helper_program(std::string_view name) {
  const auto self = read_link("/proc/self/exe");
  if (!self) return Failure(self.error());
  const std::string directory = self->substr(0, self->rfind('/'));
  for (const char* relative : {"", "/../libexec/wavemeter"}) {
    std::string path = fmt::format("{}{}/{}", directory, relative, name);
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return fail("{} is neither in {} nor in ../libexec/wavemeter", name, directory);
}

Result<std::string> find_rocr_directory(const std::string& rocr_path) {
  if (rocr_path.empty()) return rocr_directory_below("/opt/rocm").value_or("");
  if (auto directory = rocr_directory_below(rocr_path)) return *directory;
  return fail("--rocr.path {} has no libhsa-runtime64.so.1, in itself, in lib/ or in core-X.Y/lib/", rocr_path);
}

std::vector<std::string> rocr_environment(const std::string& rocr_directory) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  if (!rocr_directory.empty()) {
    std::string& search = variables["LD_LIBRARY_PATH"];
    search = search.empty() ? rocr_directory : rocr_directory + ":" + search;
  }
  // These would hide GPUs, give them another chip's name, or load a second profiler.
  for (const char* name : {"ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION", "HSA_TOOLS_LIB"}) variables.erase(name);
  // Without interrupts ROCr's event thread spins, and never hears of a fault or a reset.
  variables.erase("HSA_ENABLE_INTERRUPT");
  // No scratch reservation, and context-save areas in GTT: neither VRAM nor the pod's memory limit pays for them.
  variables["HSA_SCRATCH_SINGLE_LIMIT"] = "0";
  variables["HSA_USE_SVM"] = "0";
  variables["HSA_USERPTR_FOR_PAGED_MEM"] = "0";

  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace wavemeter::counters
