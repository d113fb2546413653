wavemeter_add_subdirectories()

find_package(CLI11 REQUIRED)
wavemeter_library(cli
  PUBLIC wavemeter::cli_doctor wavemeter::cli_list wavemeter::cli_pm4 wavemeter::cli_stat wavemeter::cli_top
  PRIVATE wavemeter::catalogue wavemeter::http CLI11::CLI11)
# These run once and are mostly templates: optimising them triples their build time.
set_source_files_properties(command_line.cpp subject_flags.cpp tool_commands.cpp
                            PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
