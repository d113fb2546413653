wavemeter_library(sensors PUBLIC wavemeter::model PRIVATE wavemeter::devices PkgConfig::LIBDRM_AMDGPU)
