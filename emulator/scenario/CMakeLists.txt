wavemeter_library(emu_scenario PUBLIC wavemeter::emu_gpu PRIVATE PkgConfig::YAML_CPP)
