find_package(CLI11 REQUIRED)
wavemeter_library(commands
  PUBLIC wavemeter::config
  PRIVATE wavemeter::devices wavemeter::http CLI11::CLI11 nlohmann_json::nlohmann_json)

# These run once and are mostly templates: optimising them triples their build time.
set_source_files_properties(command_line.cpp list_json.cpp PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
