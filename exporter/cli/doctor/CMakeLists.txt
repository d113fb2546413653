wavemeter_add_subdirectories()
wavemeter_library(cli_doctor PUBLIC wavemeter::cli_common PRIVATE wavemeter::counters wavemeter::devices)
set_source_files_properties(doctor.cpp PROPERTIES COMPILE_DEFINITIONS WAVEMETER_VERSION="${PROJECT_VERSION}")
