# Language level, warnings and sanitizers for every target.
option(WAVEMETER_TESTS "Build the tests and benchmarks" ON)
option(WAVEMETER_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(WAVEMETER_WERROR "Treat warnings in the product as errors" ON)
set(WAVEMETER_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2 -fstack-protector-strong -ffunction-sections")
  set(CMAKE_${language}_FLAGS_SANITIZE "-Og -g1 -fno-omit-frame-pointer")
endforeach()

find_program(CCACHE ccache)
if(CCACHE)
  # Any copy of the checkout, such as the image's, then reuses what has been compiled, in any locale.
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_SLOPPINESS=locale ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed $<$<CONFIG:Release>:LINKER:--gc-sections>)

if(WAVEMETER_SANITIZE)
  add_compile_options(-fsanitize=${WAVEMETER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WAVEMETER_SANITIZE})
endif()
if(WAVEMETER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Designated initializers leave members at their defaults on purpose. GCC 12 reports overlaps that do not exist
# in std::string (GCC bug 105329) and unset values in std::optional (bug 80635).
set(WAVEMETER_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(WAVEMETER_WERROR)
  list(APPEND WAVEMETER_WARNINGS -Werror)
endif()

include(GNUInstallDirs)
if(WAVEMETER_TESTS)
  enable_testing()
endif()
