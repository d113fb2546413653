wavemeter_library(cli_list PUBLIC wavemeter::config PRIVATE wavemeter::devices nlohmann_json::nlohmann_json)
# It runs once and is mostly templates: optimising it triples its build time.
set_source_files_properties(list_json.cpp PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")
