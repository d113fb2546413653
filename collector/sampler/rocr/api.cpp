#include "collector/sampler/rocr/api.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "base/log.h"

namespace wavemeter::rocr {
namespace {

void* library = nullptr;

}  // namespace

Result<std::string> load_library() {
  library = ::dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  if (library == nullptr) return fail("{}", ::dlerror());
  link_map* loaded = nullptr;
  if (::dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) return fail("{}", ::dlerror());
  return loaded->l_name;
}

void* find_function(const char* name) {
  void* function = ::dlsym(library, name);
  if (function == nullptr) {
    log::error("this ROCr lacks {}", name);
    ::_exit(1);
  }
  return function;
}

Result<> check(hsa_status_t status, std::string_view what) {
  if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return {};
  const char* words = nullptr;
  if (ROCR(hsa_status_string)(status, &words) != HSA_STATUS_SUCCESS) words = "unknown status";
  const int code = static_cast<int>(status);
  return Failure(Error{fmt::format("{}: {} ({:#x})", what, words, code), code});
}

}  // namespace wavemeter::rocr
