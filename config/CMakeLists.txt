wavemeter_library(config PUBLIC wavemeter::pm4 PRIVATE PkgConfig::YAML_CPP)
