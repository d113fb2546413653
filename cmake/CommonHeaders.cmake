# A sanitizer's build hardly optimises, so a third of its time would go into parsing these headers again and again.
# Other builds do without, so that a missing #include shows there.
if(NOT WAVEMETER_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  return()
endif()

if(CCACHE)
  list(TRANSFORM CMAKE_CXX_COMPILER_LAUNCHER APPEND ,pch_defines,time_macros REGEX ^CCACHE_SLOPPINESS=)
  add_compile_options(-fpch-preprocess)
endif()
# A target with other flags reads them as text.
set(CMAKE_PCH_WARN_INVALID OFF)

file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(common_headers PRIVATE fmt::fmt tl::expected)
target_precompile_headers(common_headers PRIVATE <algorithm> <array> <atomic> <chrono> <functional> <map> <memory>
                          <mutex> <optional> <set> <span> <string> <thread> <vector> <fmt/format.h> <tl/expected.hpp>)
