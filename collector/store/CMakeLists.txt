find_package(SQLite3 REQUIRED)
wavemeter_library(store
  PUBLIC wavemeter::model
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json
  TEST wavemeter::accounting)
# It runs twice in a daemon's life and is mostly templates: optimising it triples its build time.
set_source_files_properties(carryover_format.cpp PROPERTIES COMPILE_OPTIONS "-O1")
