#include "collector/counters/helper_program.h"

#include <unistd.h>

#include <map>

#include "base/files.h"

namespace wavemeter::counters {
namespace {

std::optional<std::string> rocr_directory_below(const std::string& prefix) {
  for (const char* below : {"/lib", "/lib64", ""}) {
    if (path_exists(prefix + below + "/libhsa-runtime64.so.1")) return prefix + below;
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
  return fail("--rocr.path {} has no libhsa-runtime64.so.1, in itself or in lib/", rocr_path);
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
