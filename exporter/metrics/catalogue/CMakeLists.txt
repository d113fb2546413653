wavemeter_library(catalogue
  PUBLIC wavemeter::exposition wavemeter::model wavemeter::node
  PRIVATE prometheus-cpp::core)
set_source_files_properties(health_families.cpp PROPERTIES COMPILE_DEFINITIONS WAVEMETER_VERSION="${PROJECT_VERSION}")
