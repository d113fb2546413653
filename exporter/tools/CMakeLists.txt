find_package(CLI11 REQUIRED)
wavemeter_library(tools
  PUBLIC wavemeter::commands wavemeter::status
  PRIVATE wavemeter::node wavemeter::catalogue wavemeter::control wavemeter::counters wavemeter::devices CLI11::CLI11)
set_source_files_properties(doctor.cpp PROPERTIES COMPILE_DEFINITIONS WAVEMETER_VERSION="${PROJECT_VERSION}")
# It runs once and is mostly templates: optimising it triples its build time.
set_source_files_properties(tool_commands.cpp PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
