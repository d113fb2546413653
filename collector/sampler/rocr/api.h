#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <string>
#include <string_view>

#include "base/result.h"

// ROCr is loaded at run time, so that one build works with every release of it, and without it.
namespace wavemeter::rocr {

// Loads libhsa-runtime64.so.1 for good, and returns its path. Nothing below works before that.
Result<std::string> load_library();

// Ends the process where the library lacks the function: every ROCr since 5.0 has those that we call.
void* find_function(const char* name);

// "what: ROCr's words for the status", with the status as the error's code.
Result<> check(hsa_status_t status, std::string_view what);

}  // namespace wavemeter::rocr

// ROCR(hsa_init)() calls hsa_init in the loaded library.
#define ROCR(function)                                                                                               \
  ([] {                                                                                                              \
    static const auto kFound = reinterpret_cast<decltype(&(function))>(::wavemeter::rocr::find_function(#function)); \
    return kFound;                                                                                                   \
  }())
