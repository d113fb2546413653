# Only clang 22 builds for every target. Code object version 4 loads on every ROCr from 5.2 on.
find_program(GPU_CLANG NAMES clang-22 clang REQUIRED)
set(table ${PROJECT_SOURCE_DIR}/pm4/targets.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} targets REGEX "^ *Target{\"")
list(TRANSFORM targets REPLACE "^ *Target{\"([^\"]+)\".*" "\\1")
foreach(target IN LISTS targets)
  add_custom_command(
    OUTPUT ${target}.hsaco
    COMMAND ${GPU_CLANG} -x cl -cl-std=CL2.0 -cl-no-stdinc --target=amdgcn-amd-amdhsa -mcpu=${target} -nogpulib
            -mcode-object-version=4 -O2 -Wall -Werror ${CMAKE_CURRENT_SOURCE_DIR}/spin.cl -o ${target}.hsaco
    DEPENDS spin.cl
    VERBATIM)
  list(APPEND objects ${target}.hsaco)
endforeach()
add_custom_command(
  OUTPUT code_objects.cpp
  COMMAND ${CMAKE_COMMAND} "-DTARGETS=${targets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${objects} embed.cmake
  VERBATIM)

wavemeter_library(selftest SOURCES ${CMAKE_CURRENT_BINARY_DIR}/code_objects.cpp PUBLIC wavemeter::rocr TEST wavemeter::pm4)
wavemeter_program(wavemeter-selftest wavemeter::selftest)
